package driver

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/system/files"
)

const hostIRFlag = "-fopenmp-host-ir-file-path"

// A devicePass is a front end's run over a source for one target.
type devicePass struct {
	*unit
	target   device.Target
	query    *query
	name     string
	preamble *preamble
}

func (u *unit) newDevicePass(target device.Target, output string) *devicePass {
	arch := target.Arch
	if processor, ok := nvptx.Lookup(arch); ok {
		arch = processor.FrontEndName()
	}
	flags := []string{"-fopenmp", "--offload-arch=" + arch, "--no-offloadlib"}
	if target.Vendor == device.CPU {
		flags = []string{"-fopenmp", "-fopenmp-targets=" + target.Triple()}
	}
	var needs []*plan.Job
	var defaults []string
	if u.flang {
		// Module files are the host pass's to write.
		modules := filepath.Join(u.temp.Path, filepath.Base(output)+".modules")
		needs = append(needs, &plan.Job{Do: func(context.Context) error { return os.Mkdir(modules, 0o700) }})
		flags = append(flags, "-module-dir", modules)
		if dir := u.opts.ModuleDir; dir != "" {
			flags = append(flags, "-I", dir)
		}
		// flang's own passes expand array operations, and should run. LLVM's must
		// wait for the link, and flang 22 has no -disable-llvm-passes.
		flags = append(flags, "-mllvm", "-opt-bisect-limit=0", "-mllvm", "-opt-bisect-verbose=false")
		if target.Vendor == device.NVPTX {
			// flang 22 can't pass complex values to C there, so it must expand what it can in place.
			defaults = []string{"-fcomplex-arithmetic=improved", "-mllvm", "-force-mlir-complex"}
		}
	} else {
		// Device code is optimised once, at the link, and only that needs the device libraries.
		flags = slices.Concat(flags, device.FrontEndFlags(target, ""), u.unoptimised(), u.probeFlags(target), []string{"-Wno-unknown-cuda-version"}, u.inputs.listFlags(output+".d"))
	}
	source := u.sourceArgs()
	if language := u.input.PreprocessedFrom(); language != "" {
		// The driver plans no device job for preprocessed text.
		source = []string{"-x", language, u.source}
	}
	pass := &devicePass{unit: u, target: target, name: fmt.Sprintf("the device pass of %s for %s", u.input.Path, target)}
	command := u.command(defaults, includesAsText(u.opts.ForDevice(target)), u.headerFlags(u.flang), flags, []string{"--offload-device-only", "-c", "-emit-llvm", "-o", output}, source)
	pass.query = newQuery(pass.name, command.Argv, u.log.add)
	pass.query.job.Needs = needs
	return pass
}

// includesAsText passes each -include by the driver, which would look for a precompiled header.
func includesAsText(flags []string) []string {
	var passed []string
	for i := 0; i < len(flags); i++ {
		if flags[i] == "-include" && i+1 < len(flags) && (i == 0 || !strings.HasPrefix(flags[i-1], "-X")) {
			passed = append(passed, frontEndFlag(false, flags[i], flags[i+1])...)
			i++
		} else {
			passed = append(passed, flags[i])
		}
	}
	return passed
}

// job runs the pass's command as edit leaves it.
func (p *devicePass) job(edit func(argv []string) []string, after *plan.Job) *plan.Job {
	job := &plan.Job{Needs: []*plan.Job{p.query.job, after}, Then: func(context.Context) ([]*plan.Job, error) {
		argv, err := p.argv()
		if err != nil {
			return nil, err
		}
		whole := &plan.Job{Name: p.name, Command: &plan.Command{Argv: edit(argv), Report: p.log.add, ResponseFile: true, Unlisted: true}}
		if p.preamble != nil {
			whole = p.preamble.resume(whole)
		}
		return []*plan.Job{whole}, nil
	}}
	if p.preamble != nil {
		job.Needs = append(job.Needs, p.preamble.job)
	}
	return job
}

// argv is the command that the query has planned, with the driver's mistakes put right.
func (p *devicePass) argv() ([]string, error) {
	argv, err := p.query.last("-fopenmp-is-target-device")
	if err != nil {
		return nil, err
	}
	if argv, err = p.withoutPrecompiled(argv); err != nil {
		return nil, err
	}
	// No back end follows, so freeing the syntax tree first would only take time.
	argv = slices.DeleteFunc(includeOnce(argv), func(word string) bool { return word == "-clear-ast-before-backend" })
	// Preprocessed text has every header already.
	for p.input.PreprocessedFrom() != "" && slices.Contains(argv, "-include") {
		argv, _ = cutValue(argv, "-include")
	}
	if processor, ok := nvptx.Lookup(p.target.Arch); ok {
		// With no CUDA toolkit, the drivers ask for a PTX version that no current GPU has.
		for i := len(argv) - 1; i > 0; i-- {
			if argv[i-1] == "-target-feature" && strings.HasPrefix(argv[i], "+ptx") {
				argv = slices.Delete(argv, i-1, i+1)
			}
		}
		argv = slices.Insert(argv, 2, "-target-feature", processor.PTX.Feature())
	}
	return argv, nil
}

// includeOnce drops repeats of -include. clang 22's driver passes each flag to an AMDGPU job twice.
func includeOnce(argv []string) []string {
	seen := map[string]bool{}
	for i := 1; i < len(argv); i++ {
		if header := argv[i]; argv[i-1] == "-include" && seen[header] {
			argv, i = slices.Delete(argv, i-1, i+1), i-2
		} else if argv[i-1] == "-include" {
			seen[header] = true
		}
	}
	return argv
}

// withoutPrecompiled reads the header itself in place of the host's precompiled form.
func (p *devicePass) withoutPrecompiled(argv []string) ([]string, error) {
	argv, precompiled := cutValue(argv, "-include-pch")
	if precompiled == "" {
		return argv, nil
	}
	// The host pass lists the header that was precompiled straight after the source.
	header := strings.TrimSuffix(strings.TrimSuffix(precompiled, ".pch"), ".gch")
	if header == precompiled || !files.Exists(header) {
		if header = p.inputs.firstHeader(); header == "" && !p.opts.PrintPlan {
			return nil, fmt.Errorf("cannot tell which header %s was made from, and a device pass must read that\nnote: name it after the header, as in x.h.pch", precompiled)
		}
	}
	// A repeat of the flag goes too.
	argv, _ = cutValue(argv, "-include-pch")
	return slices.Insert(argv, 2, "-include", header), nil
}
