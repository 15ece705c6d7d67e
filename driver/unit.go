package driver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/host"
	"github.com/offcc/offcc/internal/build/cache"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/system/files"
)

// A unit is one input on its way to an object, or to what -S or -E asks for.
type unit struct {
	*build
	input *options.Input
	// source is the file to read, which is a copy for standard input.
	source  string
	program string
	flang   bool
	// output is the user's file, or a temporary one that the link takes.
	output string
	log    transcript

	// frontEnd is the first job to read the source. deviceCode sets images, and done writes output.
	frontEnd, deviceCode, done *plan.Job

	// These are written by one job, and read by the jobs that need it.
	started     time.Time
	key         cache.Key
	hit         bool
	needsDevice bool
	images      []*offload.Image
	inputs      *inputSet
	survey      *headerSurvey
}

func (b *build) newUnit(in *options.Input) (u *unit, err error) {
	u = &unit{build: b, input: in, source: in.Path, log: transcript{print: b.runner.Log}}
	if u.program, u.flang, err = b.compiler(in.Language); err != nil {
		return nil, err
	}
	if in.Path == "-" && in.Type == "" && !u.flang {
		return nil, errors.New("standard input needs a language\nnote: put -x c or -x c++ before the -")
	}
	// Several jobs read the source, so a stream must be saved. A worker's job is JSON, so its paths must be UTF-8.
	if in.Path == "-" || files.IsSpecial(in.Path) || in.Language == options.IR && !utf8.ValidString(in.Path) {
		return u, u.saveSource()
	}
	return u, nil
}

func (u *unit) saveSource() error {
	var text []byte
	var err error
	name := u.input.Path
	if name == "-" {
		name = "<stdin>"
		if !u.opts.PrintPlan {
			text, err = io.ReadAll(u.inv.Stdin)
		}
	} else {
		text, err = os.ReadFile(name)
	}
	if err != nil {
		return fmt.Errorf("cannot read %q: %w", name, files.Cause(err))
	}
	if u.input.Language == options.CFamily {
		text = []byte("#line 1 " + plan.Quote(name) + "\n" + strings.TrimPrefix(string(text), "\ufeff"))
	}
	extension := filepath.Ext(name)
	if u.flang && extension == "" {
		extension = ".F90"
	}
	u.source = u.tempPath("saved-input" + extension)
	return files.Write(u.source, text, 0o600)
}

// temporary names an intermediate file after the source.
func (u *unit) temporary(suffix string) string {
	return u.tempPath(strings.ToValidUTF8(u.input.Stem(), "_") + suffix)
}

// outputExtension is that of the file that the phase ends with.
func (u *unit) outputExtension() string {
	switch o := u.opts; {
	case o.Phase == options.Assembly && o.EmitLLVM:
		return ".ll"
	case o.Phase == options.Assembly:
		return ".s"
	case o.EmitLLVM:
		return ".bc"
	}
	return ".o"
}

// phaseFlags ask for the file that the phase ends with.
func (u *unit) phaseFlags() []string {
	flags := []string{"-c"}
	if u.opts.Phase == options.Assembly {
		flags = []string{"-S"}
	}
	if u.opts.EmitLLVM {
		flags = append(flags, "-emit-llvm")
	}
	return flags
}

// plan makes the unit's jobs. Its front end waits for after, if that matters to its language.
func (u *unit) plan(after *plan.Job) error {
	o := u.opts
	switch {
	case o.Phase == options.Preprocess:
		return u.planPreprocess(after)
	case !u.flang:
		after = nil
	}
	switch {
	case o.Phase == options.Link:
		u.output = u.temporary("-host.o")
	case o.DeviceOnly:
		// Each target has an output of its own.
	case o.Output != "":
		u.output = o.Output
	case u.input.Language == options.Header:
		u.output = u.input.Path + ".pch"
	default:
		u.output = u.input.Stem() + u.outputExtension()
	}
	if o.Phase != options.Link && u.output != "" {
		if err := u.expect(u.output); err != nil {
			return err
		}
	}
	switch language := u.input.Language; {
	case len(u.Targets) > 0 && language == options.IR:
		return u.planIR()
	case len(u.Targets) > 0 && language == options.OpenCL:
		return u.planOpenCL()
	case len(u.Targets) > 0 && (language == options.CFamily || language == options.Fortran):
		return u.planSource(after)
	case o.DeviceOnly:
		return fmt.Errorf("%s has no device half for --offload-device-only to build", u.input.Path)
	}
	u.planHostOnly(after, u.planUpgrade())
	return nil
}

// command starts a command line of the unit's compiler.
func (u *unit) command(flags ...[]string) *plan.Command {
	// A job gets only the flags that may concern it, and ignores those that don't.
	argv := []string{u.program, "-Qunused-arguments"}
	if u.inv.Color && !u.opts.ColorChosen {
		argv = append(argv, "-fcolor-diagnostics")
	}
	return &plan.Command{Argv: slices.Concat(append([][]string{argv}, flags...)...), Report: u.log.add, ResponseFile: true}
}

// sourceArgs name the source and its language.
func (u *unit) sourceArgs() []string {
	var args []string
	if u.source != u.input.Path && u.input.Language == options.CFamily {
		args = []string{"-iquote", filepath.Dir(u.input.Path)}
	}
	if u.input.Type != "" {
		args = append(args, "-x", u.input.Type)
	}
	return append(args, u.source)
}

// hostFlags are those of a host pass over the source.
func (u *unit) hostFlags(jobs options.Jobs) []string {
	return slices.Concat(u.opts.For(jobs), u.hostOffloadFlags(u.flang))
}

// verboseFlags make a front end print its version and search path, which build systems read.
func (u *unit) verboseFlags() []string {
	if u.opts.Verbose {
		return []string{"-v"}
	}
	return nil
}

// sideOutputFlags name files such as .gcno as clang does when it compiles and links in one run.
func (u *unit) sideOutputFlags() []string {
	if u.opts.Phase != options.Link || !u.opts.SideOutputs || u.flang || slices.Contains(u.opts.For(options.HostLink), "-dumpdir") {
		return nil
	}
	return []string{"-dumpdir", strings.TrimSuffix(u.linkOutput(), ".out") + "-"}
}

// planHostOnly compiles an input that has no device pass. Its object may still
// hold device code, as the assembly of an offload source does, which the link finds.
func (u *unit) planHostOnly(after ...*plan.Job) {
	var deps []string
	if d := u.opts.Deps; d.Wanted && !u.flang {
		deps = []string{"-MMD", "-MF", u.depFile()}
		if d.System {
			deps[0] = "-MD"
		}
		if d.Phony {
			deps = append(deps, "-MP")
		}
		for _, target := range u.depTargets() {
			deps = append(deps, "-MT", target)
		}
	}
	u.frontEnd = &plan.Job{Name: "the compile of " + u.input.Path, Needs: after, Command: u.command(
		u.hostFlags(options.HostFrontEnd|options.HostBackEnd), u.verboseFlags(), u.sideOutputFlags(), deps, u.phaseFlags(), []string{"-o", u.output}, u.sourceArgs())}
	u.done = &plan.Job{Needs: []*plan.Job{u.frontEnd}, Do: func(context.Context) error {
		u.finished(u.output)
		return nil
	}}
	u.deviceCode = u.done
}

// planIR splits a file of IR into a host's half and one for each target.
func (u *unit) planIR() error {
	lookup := u.lookupJob()
	u.needsDevice = !u.opts.HostOnly
	u.frontEnd = lookup
	return u.planSplits(func(device.Target) (string, *plan.Job) { return u.source, lookup })
}

// planSplits makes the unit's halves from IR. source gives each target's, with
// the job that writes it; the host's is the CPU device's.
func (u *unit) planSplits(source func(device.Target) (string, *plan.Job)) error {
	var halves []deviceHalf
	for _, target := range u.deviceTargets() {
		half := u.newHalf(target)
		input, ready := source(target)
		split := &device.Split{Input: input, Output: half.path, Target: target, Text: u.emitsDeviceText()}
		half.job = &plan.Job{Name: fmt.Sprintf("the split of %s for %s", u.input.Path, target), Needs: []*plan.Job{ready}, When: u.onMiss(),
			Command: u.worker(task{Job: device.Job{Split: split}}, u.log.add)}
		halves = append(halves, half)
	}
	if u.opts.DeviceOnly {
		return u.planDeviceOnly(halves)
	}
	hostIR := u.temporary("-host.bc")
	input, ready := source(device.Target{Vendor: device.CPU})
	prepare := &plan.Job{Name: "the split of " + u.input.Path + " for the host", Needs: []*plan.Job{ready}, When: u.onMiss(),
		Command: u.worker(task{Job: device.Job{Host: &device.PrepareHost{Input: input, Output: hostIR}}}, u.log.add)}
	u.planObject(hostIR, u.scratchOutput(), prepare, u.onMiss(), halves)
	return nil
}

// A deviceHalf is the IR of one unit for one target, and the job that writes it.
type deviceHalf struct {
	target device.Target
	path   string
	job    *plan.Job
}

func (u *unit) newHalf(target device.Target) deviceHalf {
	return deviceHalf{target: target, path: u.temporary("-" + target.String() + ".bc")}
}

func (u *unit) deviceTargets() []device.Target {
	if u.opts.HostOnly {
		return nil
	}
	return u.Targets
}

func (u *unit) onMiss() *plan.Condition {
	return &plan.Condition{Holds: func() bool { return !u.hit }}
}

// scratchOutput is where the host's compiler writes. That is the output itself
// only if it names other files after it, and then it embeds the device code too.
func (u *unit) scratchOutput() string {
	if u.opts.SideOutputs && u.output != "-" {
		return u.output
	}
	return u.temporary("-bare" + u.outputExtension())
}

// clangEmbeds says that the output is not an ELF object that offcc can add a section to.
func (u *unit) clangEmbeds() bool {
	return u.opts.Phase == options.Assembly || u.opts.EmitLLVM || u.opts.LTO || u.opts.SideOutputs
}

// planPack sets deviceCode to the job that reads the halves. If containers is set, it writes that file.
func (u *unit) planPack(halves []deviceHalf, containers string, after *plan.Job) {
	u.deviceCode = &plan.Job{Needs: []*plan.Job{after}, When: &plan.Condition{Holds: func() bool { return !u.hit && u.needsDevice }}}
	for _, half := range halves {
		u.deviceCode.Needs = append(u.deviceCode.Needs, half.job)
	}
	u.deviceCode.Do = func(context.Context) error {
		for _, half := range halves {
			data, err := os.ReadFile(half.path)
			if err != nil {
				return err
			}
			u.images = append(u.images, u.bitcodeImage(half.target, data))
		}
		if containers == "" {
			return nil
		}
		section, err := offload.EncodeAll(u.images)
		if err != nil {
			return err
		}
		return files.Write(containers, section, 0o666)
	}
}

func (u *unit) bitcodeImage(target device.Target, data []byte) *offload.Image {
	level, _ := options.OptLevel(u.opts.ForDevice(target))
	origin := &offload.Origin{OptLevel: level, Fortran: u.flang, FromIR: u.input.Language == options.IR,
		Probes: u.probes(target), KeepVariables: options.KeepsVariables(u.opts.ForDevice(target))}
	return &offload.Image{Kind: offload.Bitcode, Triple: target.Triple(), Arch: target.Arch, Origin: origin, Data: data}
}

// planObject compiles the host's IR to scratch if when holds, and joins it with the device halves.
func (u *unit) planObject(hostIR, scratch string, hostReady *plan.Job, when *plan.Condition, halves []deviceHalf) {
	hostIR, hostReady = u.planLineCounters(hostIR, hostReady, when)
	containers := ""
	needs := []*plan.Job{hostReady}
	if u.clangEmbeds() {
		containers = u.temporary("-images.bin")
	}
	u.planPack(halves, containers, u.frontEnd)
	if u.clangEmbeds() {
		needs = append(needs, u.deviceCode)
	}
	backEnd := &plan.Job{Needs: needs, When: when, Then: func(context.Context) ([]*plan.Job, error) {
		var flags []string
		if u.clangEmbeds() && (len(u.images) > 0 || u.opts.PrintPlan && len(halves) > 0) {
			flags = frontEndFlag(u.flang, "-fembed-offload-object="+containers)
		}
		if u.opts.EmitLLVM {
			flags = append(flags, u.unoptimised()...)
		}
		command := u.command(u.opts.For(options.HostBackEnd), flags, u.sideOutputFlags(), u.phaseFlags(), []string{"-o", scratch, hostIR})
		return []*plan.Job{{Name: "the host back end for " + u.input.Path, Command: command}}, nil
	}}
	u.done = &plan.Job{Name: "write " + u.output + ", with its device code", Needs: []*plan.Job{backEnd, u.deviceCode}, When: u.onMiss(), Do: func(context.Context) error {
		data, err := os.ReadFile(scratch)
		if err != nil {
			return err
		}
		section, err := offload.EncodeAll(u.images)
		if err == nil && len(section) > 0 && !u.clangEmbeds() {
			data, err = host.Embed(data, section)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", u.input.Path, err)
		}
		if u.outputExtension() == ".ll" {
			data = bytes.Replace(data, []byte("; ModuleID = '"+hostIR), []byte("; ModuleID = '"+u.input.Path), 1)
		}
		if err := u.inputs.readLists(); err != nil {
			return err
		}
		u.storing.Go(func() { u.remember(data, section) })
		return u.deliver(data, u.inputs.paths)
	}}
}

// unoptimised keeps a compiler's IR as its front end made it.
func (u *unit) unoptimised() []string {
	if u.flang {
		return []string{"-O0"}
	}
	return frontEndFlag(false, "-disable-llvm-passes")
}

// deliver writes the output last, so that a killed build leaves none without its make rule.
func (u *unit) deliver(data []byte, inputs []string) error {
	if err := u.writeRule(inputs); err != nil {
		return err
	}
	return u.publish(u.output, data)
}

// object describes the output to the link before it is written. It is nil if only the file can tell.
func (u *unit) object() *host.Object {
	images := u.images
	if u.opts.PrintPlan {
		for _, target := range u.deviceTargets() {
			images = append(images, u.bitcodeImage(target, nil))
		}
	}
	if len(images) == 0 {
		return nil
	}
	return &host.Object{Name: u.input.Path, Images: images}
}
