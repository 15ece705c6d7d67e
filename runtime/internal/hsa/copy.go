package hsa

// #include "calls.h"
import "C"

import (
	"errors"
	"runtime"

	"github.com/offcc/offcc/runtime/internal/backend"
)

// The DMA engines reach only pinned host memory. A small copy goes through the
// stream's own, and a large one locks the caller's pages for its duration.
const (
	stagingBytes = 4 << 20
	// Pieces let the next memcpy overlap the last one's DMA.
	pieceBytes   = 512 << 10
	minLockBytes = 1 << 20
)

type download struct{ dst, staged []byte }

type direction bool

const (
	toDevice   direction = true
	fromDevice direction = false
)

func (s *stream) CopyToDevice(dst backend.DeviceAddr, src []byte) error {
	return s.transfer(toDevice, src, uint64(dst))
}

func (s *stream) CopyFromDevice(dst []byte, src backend.DeviceAddr) error {
	return s.transfer(fromDevice, dst, uint64(src))
}

func (s *stream) CopyOnDevice(dst, src backend.DeviceAddr, size uint64) error {
	if size == 0 {
		return nil // the runtime would never complete its signal
	}
	if err := s.makeRoom(); err != nil {
		return err
	}
	gpu := s.device.gpu.agent
	return s.startCopy(uint64(dst), gpu, uint64(src), gpu, size)
}

// Fill copies a first piece from the host, and then doubles it on the device.
// hsa_amd_memory_fill would not do: it takes only aligned words, and no signals.
func (s *stream) Fill(dst backend.DeviceAddr, value byte, size uint64) error {
	if size == 0 {
		return nil
	}
	if err := s.makeRoom(); err != nil {
		return err
	}
	filled := min(size, pieceBytes)
	staged, err := s.take(&s.staging, int(filled), stagingBytes)
	if err != nil {
		return err
	}
	backend.FillBytes(staged, value)
	for err = s.startTransfer(toDevice, address(staged), uint64(dst), filled); err == nil && filled < size; filled *= 2 {
		err = s.CopyOnDevice(dst+backend.DeviceAddr(filled), dst, min(filled, size-filled))
	}
	return err
}

func (s *stream) transfer(way direction, host []byte, device uint64) error {
	// An earlier download into the same memory has to arrive first.
	for _, download := range s.downloads {
		if rangeOf(download.dst).overlaps(rangeOf(host)) {
			if err := s.Sync(); err != nil {
				return err
			}
			break
		}
	}
	if len(host) >= minLockBytes {
		if locked, err := s.transferLocked(way, host, device); locked {
			return err
		}
	}
	for len(host) > 0 {
		piece := host[:min(len(host), pieceBytes)]
		if err := s.transferStaged(way, piece, device); err != nil {
			return err
		}
		host, device = host[len(piece):], device+uint64(len(piece))
	}
	return nil
}

func (s *stream) transferStaged(way direction, host []byte, device uint64) error {
	if err := s.makeRoom(); err != nil {
		return err
	}
	staged, err := s.take(&s.staging, len(host), stagingBytes)
	if err != nil {
		return err
	}
	if way == toDevice {
		copy(staged, host)
	}
	if err := s.startTransfer(way, address(staged), device, uint64(len(host))); err != nil {
		return err
	}
	if way == fromDevice {
		s.downloads = append(s.downloads, download{dst: host, staged: staged})
	}
	return nil
}

// transferLocked does the whole copy, or nothing if the memory can't be locked,
// as read-only pages can't.
func (s *stream) transferLocked(way direction, host []byte, device uint64) (locked bool, err error) {
	d := s.device
	pages := rangeOf(host).wholePages()
	if !d.pinned.claim(pages) {
		return false, nil
	}
	defer d.pinned.remove(pages)
	var pinner runtime.Pinner
	pinner.Pin(&host[0])
	defer pinner.Unpin()
	mapped := C.offcc_hsa_lock(d.gpu, C.uint64_t(address(host)), C.size_t(len(host)))
	if mapped == 0 {
		return false, nil
	}
	if err = s.makeRoom(); err == nil {
		err = s.startTransfer(way, uint64(mapped), device, uint64(len(host)))
	}
	if err == nil {
		err = s.Sync()
	}
	return true, errors.Join(err, d.check("hsa_amd_memory_unlock", C.offcc_hsa_unlock(d.api, C.uint64_t(address(host)))))
}

// startTransfer names the CPU as the owner of the host's side, which is what
// makes the runtime use a DMA engine and not a kernel.
func (s *stream) startTransfer(way direction, host, device, size uint64) error {
	d := s.device
	if way == toDevice {
		return s.startCopy(device, d.gpu.agent, host, d.host, size)
	}
	return s.startCopy(host, d.host, device, d.gpu.agent, size)
}

func (s *stream) startCopy(dst uint64, dstAgent C.hsa_agent_t, src uint64, srcAgent C.hsa_agent_t, size uint64) error {
	_, done := s.links()
	return s.copySignalling(done, dst, dstAgent, src, srcAgent, size)
}

func (s *stream) copySignalling(done C.hsa_signal_t, dst uint64, dstAgent C.hsa_agent_t, src uint64, srcAgent C.hsa_agent_t, size uint64) error {
	d := s.device
	status := C.offcc_hsa_copy(d.gpu, C.uint64_t(dst), dstAgent, C.uint64_t(src), srcAgent, C.size_t(size), s.last(), done)
	if err := d.check("hsa_amd_memory_async_copy", status); err != nil {
		return err
	}
	s.pending, s.afterKernel = append(s.pending, done), false
	return nil
}
