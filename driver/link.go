package driver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver/internal/depfile"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/host"
	"github.com/offcc/offcc/internal/build/rtbuild"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/system/files"
)

// runtimeMarker holds the place of offcc's runtime in the link line that clang plans: after the user's inputs.
const runtimeMarker = "--offcc-runtime"

// runtimeSymbols start the names that only offcc's runtime defines.
var runtimeSymbols = []string{"__tgt_", "omp_target_", "offcc_", "__offcc_coverage_", "omp_get_mapped_ptr"}

// A link makes a program or a shared library:
//
//	device code of the inputs - [trial link] - device link, for each target - registration -+- host link
//	host objects ---------------------------------------------------------------------------+
type link struct {
	*build
	units []*unit
	// compiled ends when every unit's object is written.
	compiled *plan.Job
	query    *query
	output   string

	// argv is the linker's command as clang plans it.
	argv   []string
	inputs *host.Inputs
}

func (b *build) linkOutput() string {
	if b.opts.Output == "" {
		return "a.out"
	}
	return b.opts.Output
}

func (b *build) search() host.Search {
	return host.Search{Pending: map[string]*host.Object{}, Skip: []string{"/usr/lib/gcc", b.tools.LibraryDir()}}
}

// mayLinkDeviceCode looks at a link with no offload flag, without asking clang for its command.
func (b *build) mayLinkDeviceCode() (bool, error) {
	found := false
	words := b.opts.ForLink(func(in *options.Input) []string {
		if in.Language == options.LinkerInput {
			return []string{in.Path}
		}
		if extension := filepath.Ext(in.Path); in.Language == options.IR || extension == ".s" {
			// These hold device code if offcc -S made them. A stream can't be looked at twice.
			var text []byte
			if in.Path != "-" && !files.IsSpecial(in.Path) {
				text, _ = os.ReadFile(in.Path)
			}
			found = found || text == nil && in.Language == options.IR || bytes.Contains(text, []byte("llvm.embedded.object")) || bytes.Contains(text, []byte(".offloading"))
		}
		return nil
	})
	var args []string
	for _, word := range words {
		if list, ok := strings.CutPrefix(word, "-Wl,"); ok {
			args = append(args, strings.Split(list, ",")...)
		} else if word != "-Xlinker" {
			args = append(args, word)
		}
	}
	if slices.Contains(args, "-static") {
		args = slices.Insert(args, 0, "-static")
	}
	for _, dir := range filepath.SplitList(os.Getenv("LIBRARY_PATH")) {
		args = append(args, "-L"+dir)
	}
	args, err := options.Expand(args)
	if err != nil || found {
		return found, err
	}
	inputs, err := b.search().Scan(args)
	if err != nil {
		return false, err
	}
	return len(inputs.Objects) > 0 || inputs.NeedsTrial() || inputs.Calls(runtimeSymbols...), nil
}

func (b *build) planLink(units []*unit) (*plan.Job, error) {
	l := &link{build: b, units: units, output: b.linkOutput()}
	if err := b.expect(l.output); err != nil {
		return nil, err
	}
	program, _, err := b.compiler(options.LinkerInput)
	if err != nil {
		return nil, err
	}
	if l.compiled, err = b.planUnits(units); err != nil {
		return nil, err
	}
	objects := map[*options.Input]string{}
	for _, u := range units {
		objects[u.input] = u.output
	}
	argv := append([]string{program, "-Qunused-arguments", "-o", l.output}, b.opts.ForLink(func(in *options.Input) []string {
		if path, ok := objects[in]; ok {
			// clang checks that its own inputs exist, and these don't yet.
			return []string{"-Xlinker", path}
		}
		return []string{in.Path}
	})...)
	if len(b.Targets) > 0 {
		argv = append(argv, "-fopenmp")
	}
	if b.opts.Relocatable {
		argv = append(argv, "-fno-openmp")
	}
	l.query = newQuery("the host link", append(argv, "-Xlinker", runtimeMarker), b.runner.Log)
	l.cacheQuery()
	if len(units) == 1 && units[0].wantsPreamble() {
		// Until the host pass ends, it would only take a core from that or from the preamble.
		l.query.job.Needs = append(l.query.job.Needs, units[0].frontEnd)
	}

	// The device link starts as soon as the device code is known, while the host's back ends still run.
	known := &plan.Job{Needs: []*plan.Job{l.query.job}, Then: func(context.Context) ([]*plan.Job, error) {
		scan := &plan.Job{Then: func(context.Context) ([]*plan.Job, error) { return l.planInputs() }}
		for _, u := range units {
			if u.object() == nil {
				scan.Needs = append(scan.Needs, u.done)
			}
		}
		return []*plan.Job{scan}, nil
	}}
	for _, u := range units {
		known.Needs = append(known.Needs, u.deviceCode)
	}
	return plan.Group(l.compiled, known), nil
}

// planInputs finds the objects that have device code, and plans the rest of the link.
func (l *link) planInputs() ([]*plan.Job, error) {
	argv, err := l.query.last(runtimeMarker)
	if err != nil {
		return nil, err
	}
	if l.opts.Verbose && len(l.units) == 0 {
		l.runner.Log(l.query.banner)
	}
	if l.argv, err = options.Expand(argv); err != nil {
		return nil, err
	}
	if l.opts.Relocatable {
		// The linker joins the sections of device code, and the final link finds them there.
		return []*plan.Job{l.hostLink(nil, nil)}, nil
	}
	search := l.search()
	for _, u := range l.units {
		if object := u.object(); object != nil {
			search.Pending[u.output] = object
		}
	}
	if l.inputs, err = search.Scan(l.argv[1:]); err != nil {
		return nil, err
	}
	if !l.inputs.NeedsTrial() || l.opts.DeviceOnly {
		// With no host link, nothing chooses among an archive's members.
		return l.planEmbedded(slices.Concat(l.inputs.Objects, l.inputs.Members())), nil
	}
	return []*plan.Job{l.planTrial()}, nil
}

// planTrial asks the linker which members of archives it takes.
func (l *link) planTrial() *plan.Job {
	runtimeArgs, runtimeBuilt := l.runtimeArgs()
	argv := l.complete(append(l.argv[:1:1], l.inputs.TrialArgs(l.argv[1:], l.temp.Path)...), runtimeArgs)
	setValue(argv, "-o", filepath.Join(l.temp.Path, "trial"))
	// The result is thrown away, so spare the work, and leave the user's files alone.
	argv = append(argv, "--strip-debug", "--no-gc-sections", "--build-id=none")
	if l.opts.LTO {
		argv = append(argv, "-plugin-opt=O0")
	}
	switch mold := l.linkerIs("mold"); {
	case mold && slices.ContainsFunc(l.inputs.Members(), func(o *host.Object) bool { return o.Bitcode != nil }):
		// Nothing that mold 1.10 prints names the bitcode that it takes. lld follows the same rules.
		argv = slices.Concat([]string{l.tools.Program("ld.lld")}, argv[1:], []string{"-t"})
	case mold || l.linkerIs("gold"):
		// mold's trace has every member that it reads, taken or not, and gold's has nothing for bitcode.
		argv = append(argv, "-Map", "/dev/stdout")
	default:
		// GNU ld names members only when asked twice.
		argv = append(argv, "-t", "-t")
	}
	var listing bytes.Buffer
	failed := false
	copies := &plan.Job{Name: "copy the archives that have device code", Do: func(context.Context) error { return l.inputs.WriteTrial(l.temp.Path) }}
	trial := &plan.Job{Name: "the trial link", Needs: []*plan.Job{copies, l.compiled, runtimeBuilt}, Command: &plan.Command{
		Argv: argv, Stdout: &listing, ResponseFile: true, Unlisted: true,
		Report:   func(text []byte) { listing.Write(text) },
		Tolerate: func([]byte) bool { failed = true; return true },
	}}
	return &plan.Job{Needs: []*plan.Job{trial}, Then: func(context.Context) ([]*plan.Job, error) {
		switch {
		case failed:
			// The linker's complaint must name the user's files, so it is asked again with those.
			again := l.complete(l.argv, runtimeArgs)
			setValue(again, "-o", filepath.Join(l.temp.Path, "trial"))
			link := &plan.Job{Name: "the host link", Command: &plan.Command{Argv: again, ResponseFile: true}}
			return []*plan.Job{{Needs: []*plan.Job{link}, Do: func(context.Context) error {
				return errors.New("the linker fails on copies of the archives, so offcc cannot tell which members it takes\nnote: -### shows the trial link; --whole-archive needs none")
			}}}, nil
		case l.opts.PrintPlan:
			return l.planEmbedded(slices.Concat(l.inputs.Objects, l.inputs.Members())), nil
		}
		return l.planEmbedded(slices.Concat(l.inputs.Objects, l.inputs.Taken(listing.Bytes()))), nil
	}}
}

// planImages links the device code of objects, and then the program.
func (l *link) planImages(objects []*host.Object) ([]*plan.Job, error) {
	symbols := runtimeSymbols
	if len(l.Targets) > 0 {
		// libomp has these too, and answers that there is no device unless the runtime is there.
		symbols = append(slices.Clip(symbols), "omp_get_num_devices", "omp_get_initial_device")
	}
	if len(objects) == 0 && !l.opts.DeviceOnly && !l.inputs.Calls(symbols...) {
		return []*plan.Job{l.hostLink(nil, nil)}, nil
	}
	if slices.Contains(l.opts.For(options.HostLink), "-static") && !l.opts.DeviceOnly {
		return nil, errors.New("-static cannot link an offload program, which loads libomp, GPU drivers and CPU images at run time\n" +
			"note: link single libraries statically, with -Wl,-Bstatic or -static-libstdc++")
	}
	var links []*deviceLink
	if !l.opts.HostOnly {
		var err error
		if links, err = l.deviceLinks(objects); err != nil {
			return nil, err
		}
	}
	registration := l.tempPath(filepath.Base(l.output) + "-registration.o")
	register := &plan.Job{Name: "write " + registration, Do: func(context.Context) error {
		l.runner.Dismiss()
		var images []*offload.Image
		for _, d := range links {
			images = append(images, d.images...)
		}
		l.warnIfNoEntry(objects, images)
		if l.opts.DeviceOnly {
			module, err := offload.EncodeAll(images)
			if err != nil {
				return err
			}
			return l.publish(l.output, module)
		}
		object, err := host.Registration(images, slices.ContainsFunc(objects, func(o *host.Object) bool { return o.LegacyEntries }))
		if err != nil {
			return err
		}
		return files.Write(registration, object, 0o666)
	}}
	for _, d := range links {
		register.Needs = append(register.Needs, d.done)
	}
	if l.opts.DeviceOnly {
		register.Name = "write " + l.output
		return []*plan.Job{register}, nil
	}
	// Coming first, it runs before the user's constructors of the same priority.
	l.argv = slices.Insert(l.argv, slices.Index(l.argv, "-o")+2, registration)
	runtimeArgs, runtimeBuilt := l.runtimeArgs()
	if slices.ContainsFunc(links, func(d *deviceLink) bool { return d.fortran && d.target.Vendor == device.CPU }) {
		runtimeArgs = append(runtimeArgs, shareFortranUnits)
	}
	return []*plan.Job{l.hostLink(runtimeArgs, plan.Group(register, runtimeBuilt))}, nil
}

func (l *link) warnIfNoEntry(objects []*host.Object, linked []*offload.Image) {
	if len(linked) == 0 || slices.ContainsFunc(linked, func(i *offload.Image) bool { return len(i.Manifest.Kernels)+len(i.Manifest.Globals) > 0 }) {
		return
	}
	for _, object := range objects {
		if slices.ContainsFunc(object.Images, func(i *offload.Image) bool { return i.Origin != nil && i.Origin.FromIR }) {
			l.warn("the IR of %s has no offload entry, so nothing in %s will run on a device\n"+
				"note: emit the IR with offload flags, as in: offcc -S -emit-llvm -fopenmp-targets=amdgcn FILE.c\n"+
				"note: or give each kernel the function attribute \"offcc-kernel\"", object.Name, l.output)
			return
		}
	}
}

// runtimeArgs are the linker's arguments for offcc's runtime and libomp.
func (l *link) runtimeArgs() ([]string, *plan.Job) {
	dir, built := l.hostRuntime()
	// A process holds one runtime, so a program takes the shared one if a library of its does.
	flags := rtbuild.ProgramLinkArgs(dir)
	if l.opts.SharedRuntime || slices.Contains(l.argv, "-shared") || l.inputs.Loads("liboffcc.so") {
		dir, built = l.sharedRuntime()
		flags = rtbuild.LibraryLinkArgs(dir)
	}
	args := linkerWords(flags)
	// libomp is needed even where nothing names it, since the runtime looks its symbols up.
	args = append(args, "-L"+l.tools.LibraryDir(), "--push-state", "-Bdynamic", "--no-as-needed", "-lomp", "--pop-state")
	if l.tools.NeedsRunPath() {
		args = append(args, "-rpath", l.tools.LibraryDir())
	}
	for l.carries() && slices.Contains(args, "-rpath") {
		args, _ = cutValue(args, "-rpath")
	}
	if (slices.Contains(l.argv, "--gc-sections") || slices.Contains(l.argv, "-gc-sections")) && !l.linkerIs("gold") && !l.linkerIs("mold") {
		// Nothing refers to an entry but the bounds of its section. gold and mold keep those unasked, and lack the flag.
		args = append(args, "-z", "nostart-stop-gc")
	}
	return args, built
}

// linkerWords turns flags for a compiler driver into the linker's own.
func linkerWords(flags []string) []string {
	var words []string
	for _, flag := range flags {
		if list, ok := strings.CutPrefix(flag, "-Wl,"); ok {
			words = append(words, strings.Split(list, ",")...)
		} else if flag == "-pthread" {
			words = append(words, "-lpthread")
		} else if flag != "-Xlinker" {
			words = append(words, flag)
		}
	}
	return words
}

func (l *link) linkerIs(name string) bool {
	path, _ := filepath.EvalSymlinks(l.argv[0])
	return strings.Contains(filepath.Base(path), name)
}

// complete puts the runtime's arguments in their place.
func (l *link) complete(argv, runtimeArgs []string) []string {
	i := slices.Index(argv, runtimeMarker)
	return slices.Concat(argv[:i], runtimeArgs, argv[i+1:])
}

// hostLink links to a temporary file, since GNU ld writes in place and could be killed halfway.
func (l *link) hostLink(runtimeArgs []string, after *plan.Job) *plan.Job {
	argv := l.complete(l.argv, runtimeArgs)
	scratch := filepath.Join(l.temp.Path, "out", filepath.Base(l.output))
	setValue(argv, "-o", scratch)
	if l.carries() {
		argv = slices.Insert(argv, slices.Index(argv, "-o"), "-rpath", l.carriedRunPath())
	}
	prepare := &plan.Job{Do: func(context.Context) error { return os.Mkdir(filepath.Dir(scratch), 0o700) }}
	run := &plan.Job{Name: "the host link", Needs: []*plan.Job{prepare, l.compiled, after}, Command: &plan.Command{Argv: argv, ResponseFile: true}}
	if runtimeArgs != nil && l.linkIsCacheable() {
		run = l.cachedLink(run, scratch)
	}
	return &plan.Job{Name: "write " + l.output, Needs: []*plan.Job{run}, Do: func(context.Context) error {
		// A linker that is asked for its version writes nothing.
		if !files.Exists(scratch) {
			return nil
		}
		if err := l.repairRule(argv); err != nil {
			return err
		}
		if l.carries() && !files.IsSpecial(l.output) {
			if err := l.carryRuntime(scratch); err != nil {
				return err
			}
		}
		if err := files.Move(scratch, l.output); err != nil {
			return err
		}
		l.finished(l.output)
		return nil
	}}
}

// repairRule takes the temporary files out of the make rule that --dependency-file asks the linker for.
func (l *link) repairRule(argv []string) error {
	_, path := cutValue(argv, "--dependency-file")
	for _, arg := range argv {
		if value, ok := strings.CutPrefix(arg, "--dependency-file="); ok {
			path = value
		}
	}
	if path == "" {
		return nil
	}
	inputs, err := l.linkerInputs(path)
	if err != nil {
		return err
	}
	return files.Write(path, depfile.Format([]string{depfile.Escape(l.output)}, inputs, true), 0o666)
}

// linkerInputs reads the linker's make rule, and leaves out temporary files.
func (l *link) linkerInputs(path string) ([]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the linker's dependency file: %w", err)
	}
	rule, _, _ := strings.Cut(string(text), "\n\n")
	return slices.DeleteFunc(depfile.Parse(rule), func(input string) bool { return strings.HasPrefix(input, l.temp.Path+"/") }), nil
}
