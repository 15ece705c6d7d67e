package engine

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/trace"
)

// RunRegion runs the kernel of a target region, and waits for it.
func (q *Queue) RunRegion(k *Kernel, request *Request, args []uint64) error {
	if k.Mode == offload.Plain {
		return fmt.Errorf("kernel %s is not an OpenMP region: launch it with offcc_launch", k.Name)
	}
	// Front ends list a region's arguments on the host and on the device apart.
	if len(k.Params) > len(args)+1 {
		return fmt.Errorf("kernel %s takes %d arguments, and the host passes %d: was it compiled from different source for the device?",
			k.Name, len(k.Params)-1, len(args))
	}
	r, err := k.resolve()
	if err != nil {
		return err
	}
	l := &q.launch
	l.Grid, l.Block = request.geometry(k.Kernel, r.limits, &q.Device.Info)
	l.SharedBytes = request.SharedBytes
	var env block
	if k.ReadsLaunchEnv {
		if env, err = q.takeLaunchEnv(uint64(k.ReductionBytes) * uint64(l.Grid[0])); err != nil {
			return err
		}
	}
	if len(k.Params) > 0 {
		args = args[:len(k.Params)-1]
	}
	l.Args = appendWords(binary.LittleEndian.AppendUint64(l.Args[:0], uint64(env.addr)), args...)
	err = q.run(k, r)
	switch {
	case env.addr == 0:
	case err == nil:
		q.Device.returnLaunchEnv(env)
	default:
		// A failed kernel may leave its counter set, and may have lost the device.
		_ = q.Device.Backend.Free(env.addr)
	}
	return err
}

// RunOnce runs a kernel that has no arguments on one thread, and waits for it.
func (q *Queue) RunOnce(k *Kernel) error {
	if k.Mode == offload.Plain {
		return q.RunPlain(k, backend.Dim3{1, 1, 1}, backend.Dim3{1, 1, 1}, 0, nil)
	}
	return q.RunRegion(k, &Request{Teams: backend.Dim3{1}, Threads: backend.Dim3{1}}, nil)
}

// RunPlain runs a kernel that is no OpenMP region, and waits for it. Each of
// args holds the bytes of one parameter.
func (q *Queue) RunPlain(k *Kernel, grid, block backend.Dim3, sharedBytes uint32, args [][]byte) error {
	if err := k.CheckPlain(len(args)); err != nil {
		return err
	}
	r, err := k.resolve()
	if err != nil {
		return err
	}
	if err := checkShape(k, r.limits, grid, block); err != nil {
		return err
	}
	l := &q.launch
	l.Grid, l.Block, l.SharedBytes, l.Args = grid, block, sharedBytes, l.Args[:0]
	for i, param := range k.Params {
		if len(args[i]) != int(param.Size) {
			return fmt.Errorf("argument %d of kernel %s has %d bytes, and the parameter %d", i, k.Name, len(args[i]), param.Size)
		}
		if int(param.Offset) < len(l.Args) || param.Offset > maxArgumentBytes {
			return fmt.Errorf("damaged image manifest: parameter %d of kernel %s is at offset %d", i, k.Name, param.Offset)
		}
		l.Args = append(l.Args, make([]byte, int(param.Offset)-len(l.Args))...)
		l.Args = append(l.Args, args[i]...)
	}
	return q.run(k, r)
}

// maxArgumentBytes is far above what any vendor lets a kernel take.
const maxArgumentBytes = 1 << 20

// CheckPlain says why the kernel can't be launched with count arguments.
func (k *Kernel) CheckPlain(count int) error {
	if k.Mode != offload.Plain {
		return fmt.Errorf("kernel %s is an OpenMP region, which only its target construct can launch", k.Name)
	}
	if count != len(k.Params) {
		return fmt.Errorf("kernel %s takes %d arguments, not %d", k.Name, len(k.Params), count)
	}
	return nil
}

// PlainArgs views the values that C passes as an array of count pointers.
func (k *Kernel) PlainArgs(pointers hostmem.Addr, count int) ([][]byte, error) {
	if err := k.CheckPlain(count); err != nil {
		return nil, err
	}
	if pointers == 0 && count > 0 {
		return nil, errors.New("the array of arguments is null")
	}
	args := make([][]byte, count)
	for i, pointer := range hostmem.Slice[hostmem.Addr](pointers, uint64(count)) {
		if pointer == 0 {
			return nil, fmt.Errorf("argument %d of kernel %s is null: pass the address of each value", i, k.Name)
		}
		args[i] = pointer.Bytes(uint64(k.Params[i].Size))
	}
	return args, nil
}

func checkShape(k *Kernel, limits backend.KernelLimits, grid, block backend.Dim3) error {
	limit := uint64(lowest(limits.MaxBlockThreads, k.MaxThreads))
	threads := uint64(1)
	for i := range block {
		if grid[i] == 0 || block[i] == 0 {
			return fmt.Errorf("kernel %s: a grid of %s blocks of %s threads is empty", k.Name, formatDim(grid), formatDim(block))
		}
		if threads *= uint64(block[i]); limit != 0 && threads > limit {
			return fmt.Errorf("kernel %s takes at most %d threads in a block, not %s", k.Name, limit, formatDim(block))
		}
	}
	return nil
}

// run launches q.launch.
func (q *Queue) run(k *Kernel, r *resolvedKernel) error {
	if k.Module.probes != nil {
		return q.runProbed(k, r)
	}
	return q.runBare(k, r)
}

func (q *Queue) runBare(k *Kernel, r *resolvedKernel) error {
	if err := q.begin(); err != nil {
		return err
	}
	q.reportKernel(KernelLaunch, k)
	printed := k.Module.printed
	prints := k.Prints && printed != nil
	if prints {
		printed.Begin()
	}
	var err error
	if q.launch.Timed = trace.Begin() != 0; q.launch.Timed {
		err = q.launchTraced(k, r)
	} else {
		err = q.launchAndWait(r)
	}
	if prints {
		err = printed.End(err)
	}
	q.reportKernel(KernelDone, k)
	return err
}

func (q *Queue) launchAndWait(r *resolvedKernel) error {
	err := q.stream.Launch(r.handle, &q.launch)
	if failure := q.Sync(); err == nil {
		err = failure
	}
	return err
}

func (q *Queue) reportKernel(kind EventKind, k *Kernel) {
	if q.Device.Listener != nil {
		q.report(Event{Kind: kind, Subject: k.Name, Grid: q.launch.Grid, Block: q.launch.Block})
	}
}
