package core

import (
	"errors"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/backendtest"
	"github.com/offcc/offcc/runtime/internal/choice"
	"github.com/offcc/offcc/runtime/internal/hook"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/library"
	"github.com/offcc/offcc/runtime/internal/library/librarytest"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

// A journal is a Binder and a tool that notes what it is told, and what kernels run.
type journal struct{ lines []string }

func (j *journal) note(text string) { j.lines = append(j.lines, text) }

func (j *journal) Bind(_ *Queue, e *library.Entry, _ backend.DeviceAddr) (bool, error) {
	j.note("Bind " + e.Name)
	return true, nil
}

func (j *journal) Unbind(e *library.Entry) { j.note("Unbind " + e.Name) }
func (j *journal) LibraryLeaves()          { j.note("LibraryLeaves") }
func (j *journal) Listen(bool) (hook.Listener, hook.Kinds) {
	return j, ^hook.Kinds(1<<hook.Wait | 1<<hook.Launch)
}
func (j *journal) Before(e *hook.Event)    { j.note(e.Kind.String()) }
func (j *journal) After(*hook.Event) error { return nil }
func (j *journal) Finish()                 {}

func (j *journal) expect(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(j.lines, ", "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	j.lines = nil
}

// withConstructors gives a runtime, and a library with a variable and the constructors of old clangs.
func withConstructors(failing string) (*Runtime, *library.Library, *backendtest.Device, *journal) {
	j, kernels := new(journal), map[string]backendtest.Kernel{}
	manifest := offload.Manifest{Globals: []offload.Global{{Name: "v", Symbol: "v", Size: 8}}}
	entries := []library.Entry{{Kind: library.Global, Addr: 0x1000, Name: "v", Size: 8}}
	for _, name := range []string{"c1", "d1", "c2", "d2"} {
		kernels[name] = func(*backend.Launch) error {
			if j.note(name); name == failing {
				return errors.New("trap")
			}
			return nil
		}
		manifest.Kernels = append(manifest.Kernels, offload.Kernel{Name: name, Symbol: name, Mode: offload.Serial})
		entries = append(entries, library.Entry{Name: name, Kind: map[byte]library.Kind{'c': library.Constructor, 'd': library.Destructor}[name[0]]})
	}
	fake := librarytest.Device(kernels)
	return New(Config{Choice: librarytest.Machine(fake), NewBinder: func(*Device) Binder { return j },
		Tools: []hook.Tool{{Attach: func(backend.Device) hook.Subscriber { return j }}}}), librarytest.Library(manifest, entries...), fake, j
}

func firstProgram(r *Runtime) (*Program, error) {
	set, err := r.Devices()
	if err != nil {
		return nil, err
	}
	return r.Program(set.List[0])
}

func TestLifeOfALibrary(t *testing.T) {
	r, lib, fake, j := withConstructors("")
	for _, exiting := range []bool{false, false, true} {
		must(t, r.Register(lib))
		j.expect(t, "")
		for range 2 {
			_, err := firstProgram(r)
			must(t, err)
		}
		j.expect(t, "load, Bind v, bind, c1, c2")
		must(t, r.Unregister(lib.Descriptor, exiting))
		want, modules := "LibraryLeaves, d2, d1, Unbind v, unbind, unload", 0
		if exiting {
			want, modules = "d2, d1, exit", 1
		}
		if j.expect(t, want); fake.Counts().Modules != modules {
			t.Errorf("left %+v", fake.Counts())
		}
	}
}

func TestFailedConstructorLeavesNothing(t *testing.T) {
	r, lib, fake, j := withConstructors("c2")
	must(t, r.Register(lib))
	_, err := firstProgram(r)
	wantError(t, err, "device 0 (fake): trap")
	if j.expect(t, "load, Bind v, bind, c1, c2, Unbind v, unbind, unload"); fake.Counts() != (backendtest.Counts{}) {
		t.Errorf("left %+v", fake.Counts())
	}
}

func TestKernelsThatCannotRun(t *testing.T) {
	r := New(Config{Choice: librarytest.Machine(librarytest.Device(nil))})
	must(t, r.Register(librarytest.Library(offload.Manifest{Kernels: []offload.Kernel{{Name: "here"}}},
		library.Entry{Kind: library.Kernel, Addr: 1, Name: "here"}, library.Entry{Kind: library.Kernel, Addr: 2, Name: "absent"})))
	_, err := firstProgram(r)
	late := librarytest.Library(offload.Manifest{}, library.Entry{Kind: library.Kernel, Addr: 3, Name: "late"})
	late.Images[0].Arch = "other"
	must(t, err, r.Register(late))
	p, err := firstProgram(r)
	must(t, err)
	handle, _ := r.FindKernel("here")
	if k, _, err := p.Kernel(handle); err != nil || k.Name != "here" {
		t.Errorf("got %v, %v", k, err)
	}
	for handle, want := range map[hostmem.Addr]string{2: "has no kernel absent", 3: "late: its library has no image for device 0", 4: "no entry table"} {
		_, _, err := p.Kernel(handle)
		wantError(t, err, want)
	}
	wantError(t, r.Require(library.UnifiedMemory), "after the devices were opened without it")
}

func TestDevicesAreChosenAgainUntilThereAreSome(t *testing.T) {
	settings := librarytest.Machine(librarytest.Device(nil), librarytest.Device(nil))
	settings.Device = choice.Auto
	r := New(Config{Choice: settings})
	foreign := librarytest.Library(offload.Manifest{})
	foreign.Images[0].Triple = "spirv64-intel"
	for _, step := range []struct {
		change  func() error
		warning string
	}{
		{func() error { return nil }, "has no device image"},
		{func() error { return r.Register(foreign) }, "no kind of image in common"},
	} {
		must(t, step.change())
		set, err := r.Devices()
		if must(t, err); len(set.List) != 0 || !strings.Contains(set.Warning(), step.warning) {
			t.Errorf("%d devices, and the warning %q", len(set.List), set.Warning())
		}
	}
	must(t, r.UnregisterAll(), r.Register(librarytest.Library(offload.Manifest{})))
	if set, err := r.Devices(); err != nil || len(set.List) != 2 || set.List[1].Number != 1 || set.List[1].Count != 2 {
		t.Errorf("got %+v, %v", set, err)
	}
	set, err := New(Config{Choice: settings, Disabled: errors.New("switched off")}).Devices()
	if must(t, err); set.Warning() != "" || set.WhyNone().Error() != "no usable device: switched off" {
		t.Errorf("the warning %q, and %v", set.Warning(), set.WhyNone())
	}
}

func TestSharedMemory(t *testing.T) {
	d := NewDevice(new(backendtest.Device), DeviceConfig{})
	addr, err := d.AllocShared(16)
	must(t, err)
	if !d.Reaches(addr+8, 8) || d.Reaches(addr+9, 8) || d.Reaches(addr-1, 1) {
		t.Error("the range is wrong")
	}
	found, err := d.FreeShared(addr)
	if again, _ := d.FreeShared(addr); !found || err != nil || again || d.Reaches(addr, 1) {
		t.Errorf("found %v and then %v: %v", found, again, err)
	}
}
