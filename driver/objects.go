package driver

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/host"
	"github.com/offcc/offcc/internal/format/offload"
)

func (b *build) search() host.Search {
	return host.Search{Skip: []string{"/usr/lib/gcc", b.tools.LibraryDir()}}
}

// pendingObjects describes, by path, the units' objects that will have device IR, so that the device
// link can start while the host's back ends still run. It waits for the others, where only the file can tell.
func (l *link) pendingObjects() (map[string]*host.Object, error) {
	pending := map[string]*host.Object{}
	for _, u := range l.units {
		object := &host.Object{Name: u.compile.Input.Path}
		for _, m := range u.compile.modules() {
			if planned, err := l.s.WillWrite(m.Path); err != nil {
				return nil, err
			} else if planned {
				image := m.image()
				object.Images, l.unwritten[image] = append(object.Images, image), m.Path
			}
		}
		if len(object.Images) > 0 {
			pending[u.output] = object
		} else if err := l.s.Wait(u.output); err != nil && !errors.Is(err, plan.ErrUnknown) {
			return nil, err
		}
	}
	return pending, nil
}

// objectsWithDeviceCode gives those of the objects and archive members that the linker takes.
func (l *link) objectsWithDeviceCode(pending map[string]*host.Object) (objects []*host.Object, err error) {
	search := l.search()
	search.Pending = pending
	if l.inputs, err = search.Scan(l.argv[1:]); err != nil {
		return nil, err
	}
	members := l.inputs.Members()
	// With no host link, nothing chooses among an archive's members.
	if l.inputs.NeedsTrial() && !l.opts.DeviceOnly {
		if members, err = l.takenMembers(l.inputs); err != nil {
			return nil, err
		}
	}
	objects = slices.Concat(l.inputs.Objects, members)
	if err := l.readBitcode(objects); err != nil {
		return nil, err
	}
	objects = slices.DeleteFunc(objects, func(o *host.Object) bool { return len(o.Images) == 0 })
	return objects, l.refuseMarked(search, objects)
}

// takenMembers asks the linker which members of archives it takes.
func (l *link) takenMembers(inputs *host.Inputs) ([]*host.Object, error) {
	add, output := l.runtime(), filepath.Join(l.folder, "trial")
	trial := l.linkerAction("the trial link", append(l.argv[:1:1], inputs.TrialArgs(l.argv[1:], l.folder)...), add, output)
	for _, c := range inputs.TrialCopies(l.folder) {
		l.s.Start(&plan.Action{Name: "the copy of " + c.From, Step: (*copyArchive)(&c), Inputs: []string{c.From}, Outputs: []string{c.To}})
		trial.Inputs = append(trial.Inputs, c.To)
	}
	// The result is thrown away, so spare the work, and leave the user's files alone.
	trial.Argv = append(withoutReports(trial.Argv), "--strip-debug", "--no-gc-sections", "--build-id=none")
	if l.opts.LTO {
		trial.Argv = append(trial.Argv, "-plugin-opt=O0")
	}
	switch mold := l.linkerIs("mold"); {
	case mold && slices.ContainsFunc(inputs.Members(), func(o *host.Object) bool { return o.Bitcode != nil }):
		// Nothing that mold 1.10 prints names the bitcode that it takes. lld follows the same rules.
		trial.Argv = slices.Concat([]string{l.tools.Program("ld.lld")}, trial.Argv[1:], []string{"-t"})
	case mold || l.linkerIs("gold"):
		// mold's trace has every member that it reads, taken or not, and gold's has nothing for bitcode.
		trial.Argv = append(trial.Argv, "-Map", "/dev/stdout")
	default:
		// GNU ld names members only when asked twice.
		trial.Argv = append(trial.Argv, "-t", "-t")
	}
	trial.Query, trial.Outputs = true, nil
	listing, err := l.s.Start(trial).Answer()
	if errors.Is(err, plan.ErrUnknown) {
		return inputs.Members(), nil
	}
	if _, failed := errors.AsType[*plan.ExitError](err); failed {
		// The linker's complaint must name the user's files, so it is asked again with those.
		again := l.linkerAction("the host link", withoutReports(l.argv), add, output)
		again.Query = true
		complaint, err := l.s.Start(again).Answer()
		l.s.Log(complaint)
		if err != nil {
			return nil, err
		}
		return nil, errors.New("the linker fails on copies of the archives, so offcc cannot tell which members it takes\nnote: -### shows the trial link; --whole-archive needs none")
	}
	if err != nil {
		return nil, err
	}
	return inputs.Taken(listing), nil
}

// withoutReports drops the options with which a linker writes files beside its output.
func withoutReports(argv []string) (rest []string) {
	for i := 0; i < len(argv); i++ {
		switch name, _, joined := strings.Cut(argv[i], "="); name {
		case "-Map", "--Map", "--dependency-file":
			if !joined {
				i++
			}
		default:
			rest = append(rest, argv[i])
		}
	}
	return rest
}

type copyArchive host.TrialCopy

func (step *copyArchive) Run(*plan.Scope) error { return (*host.TrialCopy)(step).Write() }

// readBitcode has LLVM take the device code out of the objects that are bitcode, and waits for it.
func (l *link) readBitcode(objects []*host.Object) error {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o *host.Object) bool { return o.Bitcode == nil })
	var readings []*plan.Task
	var outputs []string
	for _, object := range objects {
		extract := &device.Extract{Input: l.tempPath(l.folder, fileName(object)+".bc"), Output: l.tempPath(l.folder, fileName(object)+"-images.bin")}
		startWrite(l.s, "the copy of "+object.Name, extract.Input, object.Bitcode)
		reading := l.worker.action("the reading of "+object.Name, task{Job: device.Job{Extract: extract}}, []string{extract.Input}, extract.Output)
		reading.Query = true
		readings, outputs = append(readings, l.s.Start(reading)), append(outputs, extract.Output)
	}
	for i, object := range objects {
		printed, err := readings[i].Answer()
		if l.s.Log(printed); err != nil {
			return err
		}
		if object.Images, err = readContainers(outputs[i]); err != nil {
			return fmt.Errorf("%s: %w", object.Name, err)
		}
	}
	return nil
}

func readContainers(path string) ([]*offload.Image, error) {
	section, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return offload.Decode(section)
}

// fileName makes the name of a temporary file from an object's, which LLVM's messages then show.
func fileName(object *host.Object) string {
	return strings.TrimSuffix(filepath.Base(object.Name), ")")
}
