package driver

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/driver/internal/scan"
	"github.com/offcc/offcc/internal/system/files"
)

// planSource compiles C, C++ or Fortran. A source with offload goes this way:
//
//	host front end -+- name kernels - host back end --+- object
//	                +- device pass - name kernels ----+
//
// One that shows no sign of offload is compiled in one step, as clang would, and
// takes the long way afterwards only if its headers turn out to have some.
func (u *unit) planSource(after *plan.Job) error {
	o := u.opts
	lookup := u.lookupJob()
	hasOffload := &plan.Condition{Text: u.input.Path + " has offload", Holds: func() bool { return !u.hit && u.needsDevice }}
	rawIR, hostIR := u.temporary("-host-raw.bc"), u.temporary(".bc")
	scratch := u.scratchOutput()
	if o.SaveTemps != "" {
		hostIR = u.temporary("-host.bc")
	}

	depFlags := u.inputs.listFlags(u.temporary("-host.d"))
	hostPass := u.newHostPass(depFlags, rawIR, scratch)
	hostPass.Needs, hostPass.When = []*plan.Job{lookup, after}, u.onMiss()

	// early is what the jobs that only prepare a device pass wait for.
	var decided, early *plan.Job
	longWay := u.onMiss()
	if u.expectsOffload() {
		u.frontEnd, early = hostPass, lookup
		decided = u.planDecision(hostPass, rawIR)
	} else {
		u.frontEnd = &plan.Job{Name: "the compile of " + u.input.Path, Needs: []*plan.Job{lookup}, When: u.onMiss(), Command: u.command(
			u.hostFlags(options.HostFrontEnd|options.HostBackEnd), u.verboseFlags(), depFlags, u.phaseFlags(), []string{"-o", scratch}, u.sourceArgs())}
		decided = u.planDecision(u.frontEnd, "")
		hostPass.Needs, hostPass.When = []*plan.Job{decided}, hasOffload
		early, longWay = decided, hasOffload
	}
	if !u.flang {
		decided = plan.Group(decided, u.readAheadJob(lookup))
	}
	ready := plan.Group(hostPass, decided)

	var halves []deviceHalf
	for _, target := range u.deviceTargets() {
		half := u.newHalf(target)
		raw := u.temporary("-" + target.String() + "-raw.bc")
		pass := u.newDevicePass(target, raw)
		pass.query.job.Needs, pass.query.job.When = append(pass.query.job.Needs, early), longWay
		if early == lookup {
			pass.preamble = pass.planPreamble(lookup)
		}
		compile := pass.job(func(argv []string) []string {
			setValue(argv, hostIRFlag, rawIR)
			return argv
		}, ready)
		compile.When = hasOffload
		half.job = u.planNames(target.String(), raw, half.path, rawIR, u.emitsDeviceText(), compile, hasOffload)
		halves = append(halves, half)
	}
	if len(halves) > 0 && !u.flang {
		halves[0].job = plan.Group(halves[0].job, u.surveyJob(decided, hasOffload))
	}
	if o.DeviceOnly {
		return u.planDeviceOnly(halves)
	}
	u.frontEnd = plan.Group(u.frontEnd, decided)
	u.planObject(hostIR, scratch, u.planNames("the host", rawIR, hostIR, rawIR, false, ready, longWay), longWay, halves)
	return nil
}

// newHostPass runs the host's front end alone, into the file rawIR.
func (u *unit) newHostPass(depFlags []string, rawIR, output string) *plan.Job {
	name := "the host pass of " + u.input.Path
	hostFlags, wantsEntry := withoutDatabase(u.hostFlags(options.HostFrontEnd))
	flags := slices.Concat(hostFlags, u.verboseFlags(), depFlags, u.sideOutputFlags(), []string{"-c", "-emit-llvm"})
	if !u.flang || u.opts.EmitLLVM || u.opts.CountLines {
		flags = append(flags, u.unoptimised()...)
	}
	if !u.opts.SideOutputs || u.opts.DeviceOnly {
		return &plan.Job{Name: name, Command: u.command(flags, []string{"-o", rawIR}, u.sourceArgs())}
	}
	// The driver names side outputs after its -o, so it plans with the real one.
	query := newQuery(name, u.command(flags, []string{"-o", output}, u.sourceArgs()).Argv, u.log.add)
	run := &plan.Job{Needs: []*plan.Job{query.job}, Then: func(context.Context) ([]*plan.Job, error) {
		argv, err := query.last("-emit-llvm-bc")
		setValue(argv, "-o", rawIR)
		return []*plan.Job{{Name: name, Command: &plan.Command{Argv: argv, Report: u.log.add, ResponseFile: true}}}, err
	}}
	jobs := []*plan.Job{run}
	if wantsEntry {
		// The driver writes this file itself, and not when it only plans.
		command := u.command(u.hostFlags(options.HostFrontEnd), u.phaseFlags(), []string{"-fdriver-only", "-o", output}, u.sourceArgs())
		jobs = append(jobs, &plan.Job{Name: "the compilation database entry of " + u.input.Path, Command: command})
	}
	return &plan.Job{Then: func(context.Context) ([]*plan.Job, error) { return jobs, nil }}
}

// withoutDatabase drops -MJ. Each run of clang's driver that sees it removes the
// file first, so only the run that writes the entry may.
func withoutDatabase(flags []string) (rest []string, found bool) {
	for i := 0; i < len(flags); i++ {
		if !strings.HasPrefix(flags[i], "-MJ") {
			rest = append(rest, flags[i])
			continue
		}
		found = true
		if flags[i] == "-MJ" {
			i++
		}
	}
	return rest, found
}

// expectsOffload says whether to take the long way from the start.
func (u *unit) expectsOffload() bool {
	o := u.opts
	if u.flang || o.HostOnly || o.DeviceOnly || o.EmitLLVM || o.SideOutputs || o.CountLines {
		return true
	}
	// Searching the system's own folders would cost more than a wrong guess.
	dirs := slices.DeleteFunc(slices.Concat(o.IncludeDirs, filepath.SplitList(os.Getenv("CPATH"))), func(dir string) bool { return filepath.Clean(dir) == "/usr/include" })
	return scan.Guess(u.source, dirs)
}

// planDecision sets needsDevice once a host pass has run. hostIR is what that pass wrote, if it is IR.
func (u *unit) planDecision(hostPass *plan.Job, hostIR string) *plan.Job {
	unsure := false
	look := &plan.Job{Needs: []*plan.Job{hostPass}, When: u.onMiss(), Do: func(context.Context) error {
		if err := u.inputs.readLists(); err != nil || u.opts.HostOnly {
			return err
		}
		// Bitcode keeps the names of its globals as plain bytes.
		ir, _ := os.ReadFile(hostIR)
		if u.needsDevice = u.opts.DeviceOnly || bytes.Contains(ir, []byte(".offloading.entry")); u.needsDevice {
			return nil
		}
		if u.flang {
			text, err := os.ReadFile(u.source)
			u.needsDevice = scan.Fortran(text)
			return err
		}
		hints := u.inputs.hints()
		u.needsDevice, unsure = hints.DeviceOnly, hints.Possible() && !hints.DeviceOnly
		return nil
	}}
	if u.flang || u.opts.HostOnly || u.opts.DeviceOnly {
		return look
	}
	var text bytes.Buffer
	flags, _ := withoutDatabase(u.hostFlags(options.HostFrontEnd))
	command := u.command(flags, []string{"-E", "-P", "-w"}, u.sourceArgs())
	command.Stdout = &text
	when := &plan.Condition{Text: "only preprocessing can tell whether it has offload", Holds: func() bool { return unsure }}
	preprocess := &plan.Job{Name: "the preprocessing of " + u.input.Path, Needs: []*plan.Job{look}, When: when, Command: command}
	return &plan.Job{Needs: []*plan.Job{preprocess}, When: &plan.Condition{Holds: when.Holds}, Do: func(context.Context) error {
		u.needsDevice = scan.Preprocessed(text.Bytes())
		return nil
	}}
}

// planNames takes the files' inode numbers out of the kernel names in one half of the unit.
func (u *unit) planNames(half, input, output, hostIR string, text bool, after *plan.Job, when *plan.Condition) *plan.Job {
	return &plan.Job{Needs: []*plan.Job{after}, When: when, Then: func(context.Context) ([]*plan.Job, error) {
		ir, _ := os.ReadFile(input)
		if !text && !u.opts.PrintPlan && !device.NeedsRename(ir) {
			return nil, files.Write(output, ir, 0o666)
		}
		rename := &device.Rename{Input: input, Output: output, Host: hostIR, Text: text, Files: u.sourceFiles()}
		name := fmt.Sprintf("the naming of the kernels of %s for %s", u.input.Path, half)
		return []*plan.Job{{Name: name, Command: u.worker(task{Job: device.Job{Rename: rename}}, u.log.add)}}, nil
	}}
}

// sourceFiles lists the files that may hold a region, the source first.
func (u *unit) sourceFiles() []device.SourceFile {
	var list []device.SourceFile
	for _, path := range u.inputs.ownPaths() {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		name := u.input.Path
		if path != u.source || u.source == u.input.Path {
			name = u.stableName(path)
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			list = append(list, device.SourceFile{Device: uint32(stat.Dev), Inode: uint32(stat.Ino), Name: strings.ToValidUTF8(name, "?")})
		}
	}
	return list
}

// stableName is the same for every path to one file, and follows the prefix maps.
func (u *unit) stableName(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return u.opts.MapPath(absolute)
	}
	if !filepath.IsAbs(resolved) {
		cwd, _ := syscall.Getwd()
		resolved = filepath.Join(cwd, resolved)
	}
	// A map may be written for $PWD, which can lead through a symbolic link.
	if u.opts.MapPath(resolved) == resolved && u.opts.MapPath(absolute) != absolute {
		return u.opts.MapPath(absolute)
	}
	return u.opts.MapPath(resolved)
}
