package uprobes

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"syscall"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"

	"github.com/offcc/offcc/debug/trace/internal/entrycalls"
	"github.com/offcc/offcc/debug/trace/internal/hostcode"
	"github.com/offcc/offcc/internal/system/files"
	"github.com/offcc/offcc/internal/wire/tracewire"
)

// maxObjects bounds the files that are remembered to hold no runtime.
const maxObjects = 1 << 14

// A Runtime says what a file holds.
type Runtime uint8

// The kinds of file.
const (
	NoRuntime Runtime = iota
	// WithProbes is offcc's runtime.
	WithProbes
	// WithEntryPoints is libomptarget, or offcc's runtime from before it had probes.
	WithEntryPoints
)

type inode struct{ device, number uint64 }

// An object is a file that has been looked at.
type object struct {
	modified syscall.Timespec
	runtime  Runtime
	links    []io.Closer
	err      error
}

// checkUprobes finds out now, while the caller can still do without eBPF, whether files can be probed.
func (t *Tracer) checkUprobes() error {
	if t.multi {
		return nil
	}
	if _, err := os.Stat("/sys/bus/event_source/devices/uprobe/format/ref_ctr_offset"); err != nil {
		return errors.New("the kernel has no uprobes with semaphores (CONFIG_UPROBE_EVENTS)")
	}
	if !capable(unix.CAP_SYS_ADMIN) {
		return errors.New("this process lacks CAP_SYS_ADMIN, which uprobes need before Linux 6.6")
	}
	return nil
}

// Attach probes the runtime in a file, if it has one. It says whether this call was the one to do so.
func (t *Tracer) Attach(path string) (runtime Runtime, first bool, err error) {
	file, info, err := hostcode.OpenRegular(path)
	if err != nil {
		return NoRuntime, false, err
	}
	defer files.Close(file)
	stat := info.Sys().(*syscall.Stat_t)
	key := inode{stat.Dev, stat.Ino}
	t.attaching.Lock()
	defer t.attaching.Unlock()
	if o := t.objects[key]; o != nil && o.modified == stat.Mtim {
		return o.runtime, false, o.err
	} else if o != nil {
		// The file has been rewritten in place, so its probes have moved.
		closeAll(o.links)
		delete(t.objects, key)
	}
	if t.objects == nil {
		return NoRuntime, false, nil
	}
	o := &object{modified: stat.Mtim}
	if code, err := hostcode.Read(io.NewSectionReader(file, 0, info.Size())); err == nil {
		o.err = t.attachTo(file, code, o)
	}
	if o.err != nil {
		closeAll(o.links)
		o.links = nil
	}
	if o.runtime != NoRuntime || len(t.objects) < maxObjects {
		t.objects[key] = o
	}
	return o.runtime, true, o.err
}

func (t *Tracer) attachTo(file *os.File, code *hostcode.Object, o *object) error {
	probes, err := code.Probes(tracewire.Provider)
	if err != nil {
		return err
	}
	if len(probes) > 0 {
		o.runtime = WithProbes
		return t.attachProbes(file, o, probes)
	}
	steps := entrycalls.EntryPoints()
	places := code.Exports(slices.AppendSeq(slices.Clone(steps), maps.Keys(entrycalls.NowaitForms()))...)
	if places == nil {
		return nil
	}
	o.runtime = WithEntryPoints
	programs, err := t.calls()
	if err != nil {
		return err
	}
	entries := make([][]uint64, len(steps))
	for name, offset := range places {
		step, isNowait := entrycalls.NowaitForms()[name]
		if !isNowait {
			step = entrycalls.Step(slices.Index(steps, name))
		}
		// Two names may be one function.
		if !slices.Contains(entries[step], offset) {
			entries[step] = append(entries[step], offset)
		}
	}
	err = t.link(file, o, programs[entrycalls.Return], site{offsets: slices.Concat(entries[entrycalls.Register+1:]...), atReturn: true})
	// Registration comes last, so whoever is seen to register is seen whole.
	for step := len(entries) - 1; step >= 0 && err == nil; step-- {
		err = t.link(file, o, programs[step], site{offsets: entries[step]})
	}
	return err
}

func (t *Tracer) attachProbes(file *os.File, o *object, probes []hostcode.Probe) error {
	i := slices.IndexFunc(probes, func(p hostcode.Probe) bool {
		return p.Name == tracewire.BatchProbe && p.Arguments == tracewire.BatchArguments
	})
	if i < 0 {
		return errors.New("its probes are not those that this offcc knows: trace it with the offcc that linked it")
	}
	return t.link(file, o, t.batch, site{offsets: []uint64{probes[i].Offset}, semaphores: []uint64{probes[i].Semaphore}})
}

// A site lists the places in a file that run one program.
type site struct {
	offsets, semaphores []uint64
	atReturn            bool
}

func (t *Tracer) link(file *os.File, o *object, program *ebpf.Program, s site) error {
	// This names the very file that was read, whatever has happened to its path.
	executable, err := link.OpenExecutable(fmt.Sprintf("/proc/self/fd/%d", file.Fd()))
	if err != nil || len(s.offsets) == 0 {
		return err
	}
	keep := func(attached link.Link, err error) error {
		if err != nil {
			return fmt.Errorf("can't attach a uprobe: %w", err)
		}
		o.links = append(o.links, attached)
		return nil
	}
	attachAll, attachOne := executable.UprobeMulti, executable.Uprobe
	if s.atReturn {
		attachAll, attachOne = executable.UretprobeMulti, executable.Uretprobe
	}
	if t.multi {
		return keep(attachAll(nil, program, &link.UprobeMultiOptions{Addresses: s.offsets, RefCtrOffsets: s.semaphores}))
	}
	for i := 0; i < len(s.offsets) && err == nil; i++ {
		options := &link.UprobeOptions{Address: s.offsets[i]}
		if s.semaphores != nil {
			options.RefCtrOffset = s.semaphores[i]
		}
		err = keep(attachOne("offcc", program, options))
	}
	return err
}
