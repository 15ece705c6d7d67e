package tracing

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/offcc/offcc/debug/internal/rendezvous"
	"github.com/offcc/offcc/internal/wire/toolwire"
	"github.com/offcc/offcc/internal/wire/tracewire"
)

// unwokenPollTime is how often a ring is emptied once its process has closed the socket.
const unwokenPollTime = 5 * time.Millisecond

// inTree lets in the processes of other users. One of this user that knows the
// ID was started by the tree, if through a daemon.
func (s *Session) inTree(process int) bool {
	return s.probes != nil && s.probes.tracer.Follows(process) || descendsFrom(process, s.root)
}

// serve answers one process's greeting.
func (s *Session) serve(peer *rendezvous.Peer) {
	connection, process, greeting := peer.File, peer.PID, peer.Greeting
	if greeting.Version != tracewire.Version {
		s.refuse(uint32(process), tracewire.VersionError(greeting.Version))
		return
	}
	s.nameProcess(process)
	s.holdCode(process)
	if s.probes != nil {
		err := s.probes.admit(process, greeting.Probes)
		if err == nil {
			s.ringed.Delete(uint32(process))
			_, _ = connection.Write([]byte{byte(toolwire.Probed)})
			return
		}
		s.ringed.Store(uint32(process), true)
		s.Report.Note("a process's runtime recorded its own events, since eBPF can't be used on it: %v", err)
	}
	if err := s.record(connection, process); err != nil {
		s.refuse(uint32(process), err)
	}
}

func (s *Session) refuse(process uint32, err error) {
	s.Report.Note("events of process %d are missing: %v", process, err)
}

// record gives a process a ring, and empties that until the process or the trace ends.
func (s *Session) record(connection *os.File, process int) error {
	memory, err := sendRing(connection)
	if err != nil {
		return fmt.Errorf("can't give it a buffer: %w", err)
	}
	ring := tracewire.RingAt(memory)
	defer func() {
		ring.Closed.Store(true)
		s.Report.Lose(ring.Lost.Load())
		_ = unix.Munmap(memory)
	}()
	add := func(record *tracewire.Record) {
		record.Process = uint32(process)
		s.Report.Add(record)
	}
	wakes := make([]byte, 256)
	for hungUp := false; ; {
		if !hungUp {
			_, err := connection.Read(wakes)
			hungUp = err != nil
		} else {
			time.Sleep(unwokenPollTime)
		}
		ended := s.stopping.Load() || hungUp && errors.Is(unix.Kill(process, 0), unix.ESRCH)
		if err := ring.Drain(add); err != nil || ended {
			return err
		}
	}
}

func sendRing(connection *os.File) ([]byte, error) {
	file, err := unix.MemfdCreate("offcc-trace", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(file) }()
	if err := unix.Ftruncate(file, int64(tracewire.RingBytes)); err != nil {
		return nil, err
	}
	// A process that could shrink the file could crash the tracer.
	if _, err := unix.FcntlInt(uintptr(file), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_SEAL); err != nil {
		return nil, err
	}
	socket, err := connection.SyscallConn()
	if err != nil {
		return nil, err
	}
	memory, err := unix.Mmap(file, 0, tracewire.RingBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	failure := socket.Control(func(fd uintptr) {
		err = unix.Sendmsg(int(fd), []byte{byte(toolwire.UseRing)}, unix.UnixRights(file), nil, unix.MSG_NOSIGNAL)
	})
	if err = errors.Join(failure, err); err != nil {
		return nil, errors.Join(err, unix.Munmap(memory))
	}
	return memory, nil
}
