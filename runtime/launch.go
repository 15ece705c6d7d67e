package runtime

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/core"
	"github.com/offcc/offcc/runtime/internal/hook"
)

// Dim3 is a size in three dimensions. A Y or Z of 0 counts as 1.
type Dim3 struct{ X, Y, Z int }

// A Shape says how many threads run a kernel.
type Shape struct {
	// Grid counts blocks, and Block the threads of each.
	Grid, Block Dim3
	// SharedBytes is each block's dynamic shared memory.
	SharedBytes int
}

// An Arg is an argument of a kernel: a *Buffer, or the result of Value, In, Out
// or InOut.
type Arg interface {
	argument(*Device) argument
}

type argument struct {
	err     error
	pointer bool
	// data is a value's bytes, or the slice that a pointer stands for.
	data    []byte
	in, out bool
	addr    backend.DeviceAddr
}

func (a argument) argument(*Device) argument { return a }

// Value passes v itself. Its size must be the parameter's, so a C int takes an int32.
func Value[T any](v T) Arg {
	_, err := elementSize[T]()
	return argument{err: err, data: bytesOf([]T{v})}
}

// In passes a pointer to a copy of s. An empty slice passes a null pointer.
func In[T any](s []T) Arg { return sliceArgument(s, true, false) }

// Out passes a pointer to memory that is not cleared, and copies it to s afterwards.
func Out[T any](s []T) Arg { return sliceArgument(s, false, true) }

// InOut passes a pointer to a copy of s, and copies it back afterwards.
func InOut[T any](s []T) Arg { return sliceArgument(s, true, true) }

func sliceArgument[T any](s []T, in, out bool) Arg {
	_, err := elementSize[T]()
	return argument{err: err, pointer: true, data: bytesOf(s), in: in, out: out}
}

func (a *argument) isSlice() bool { return a.pointer && len(a.data) > 0 }

// Launch runs the named kernel, and waits for it. If it fails, no slice changes.
// Each slice gets a copy of its own, even where two overlap.
func (d *Device) Launch(name string, shape Shape, args ...Arg) error {
	l, err := d.prepare(name, shape, args)
	if err != nil {
		return err
	}
	return d.do(func(q *core.Queue) error {
		err := l.start(q)
		if err == nil {
			err = q.Sync()
		}
		return download(q, l.args, err)
	})
}

// A launch is a call whose arguments have been checked.
type launch struct {
	kernel *core.Kernel
	shape  core.Shape
	args   []argument
}

func (d *Device) prepare(name string, shape Shape, args []Arg) (launch, error) {
	kernel := d.module.Kernel(name)
	if kernel == nil {
		return launch{}, fmt.Errorf("the module has no kernel named %q", name)
	}
	if err := kernel.CheckPlain(len(args)); err != nil {
		return launch{}, err
	}
	grid, okGrid := shape.Grid.convert()
	block, okBlock := shape.Block.convert()
	if !okGrid || !okBlock || !fitsUint32(shape.SharedBytes) {
		return launch{}, fmt.Errorf("kernel %s: the shape %+v is out of range", name, shape)
	}
	bound := make([]argument, len(args))
	for i, arg := range args {
		if arg == nil {
			return launch{}, fmt.Errorf("argument %d of kernel %s is nil", i, name)
		}
		bound[i] = arg.argument(d)
		if err := bound[i].check(kernel.Params[i]); err != nil {
			return launch{}, fmt.Errorf("argument %d of kernel %s: %w", i, name, err)
		}
	}
	return launch{kernel, core.Shape{Grid: grid, Block: block, SharedBytes: uint32(shape.SharedBytes)}, bound}, nil
}

func (l *launch) start(q *core.Queue) error {
	values, err := upload(q, l.args)
	if err != nil {
		return err
	}
	return q.Launch(l.kernel, l.shape, values)
}

func fitsUint32(n int) bool { return n >= 0 && n <= math.MaxUint32 }

func (d Dim3) convert() (backend.Dim3, bool) {
	return backend.Dim3{uint32(d.X), uint32(max(d.Y, 1)), uint32(max(d.Z, 1))}, fitsUint32(d.X) && fitsUint32(d.Y) && fitsUint32(d.Z)
}

func (a *argument) check(param offload.Param) error {
	switch {
	case a.err != nil:
		return a.err
	case param.Pointer && !a.pointer:
		return errors.New("the parameter is a pointer: pass In, Out, InOut or a buffer")
	case !param.Pointer && a.pointer:
		return errors.New("the parameter is not a pointer: pass a Value")
	}
	return nil
}

// upload gives the slices device memory, and returns each argument's bytes.
func upload(q *core.Queue, args []argument) (values [][]byte, err error) {
	for i := range args {
		a := &args[i]
		if a.isSlice() {
			if a.addr, err = q.Alloc(uint64(len(a.data)), hook.Variable{}); err == nil && a.in {
				err = q.CopyToDevice(a.addr, a.data, hook.Variable{})
			}
			if err != nil {
				return nil, fmt.Errorf("argument %d, of %d bytes: %w", i, len(a.data), err)
			}
		}
		if a.pointer {
			values = append(values, binary.LittleEndian.AppendUint64(nil, uint64(a.addr)))
		} else {
			values = append(values, a.data)
		}
	}
	return values, nil
}

// download copies the slices back unless the launch has failed, and frees them.
func download(q *core.Queue, args []argument, err error) error {
	for i := range args {
		if a := &args[i]; err == nil && a.isSlice() && a.out {
			err = q.CopyFromDevice(a.data, a.addr, hook.Variable{})
		}
	}
	err = q.Finish(err)
	for i := range args {
		if a := &args[i]; a.isSlice() && a.addr != 0 {
			if failure := q.Free(a.addr, uint64(len(a.data)), hook.Variable{}); err == nil {
				err = failure
			}
		}
	}
	return err
}
