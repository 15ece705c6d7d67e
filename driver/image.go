package driver

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/host"
	"github.com/offcc/offcc/internal/build/cache"
	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/system/files"
)

// planEmbedded has LLVM take the device code out of the objects that are bitcode, then plans the images.
func (l *link) planEmbedded(objects []*host.Object) []*plan.Job {
	rest := &plan.Job{Then: func(context.Context) ([]*plan.Job, error) {
		return l.planImages(slices.DeleteFunc(objects, func(o *host.Object) bool { return len(o.Images) == 0 }))
	}}
	for _, object := range objects {
		if object.Bitcode == nil {
			continue
		}
		extract := &device.Extract{Input: l.tempPath(fileName(object) + ".bc"), Output: l.tempPath(fileName(object) + "-images.bin")}
		command := l.worker(task{Job: device.Job{Extract: extract}}, nil)
		// Planning needs the answer, and it touches only temporary files.
		command.Query = true
		run := &plan.Job{Name: "the reading of " + object.Name, Command: command, Needs: []*plan.Job{{
			Then: func(context.Context) ([]*plan.Job, error) {
				return nil, files.Write(extract.Input, object.Bitcode, 0o666)
			},
		}}}
		rest.Needs = append(rest.Needs, &plan.Job{Needs: []*plan.Job{run}, Then: func(context.Context) ([]*plan.Job, error) {
			section, err := os.ReadFile(extract.Output)
			if err == nil {
				object.Images, err = offload.Decode(section)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", object.Name, err)
			}
			return nil, nil
		}})
	}
	return []*plan.Job{rest}
}

// fileName makes the name of a temporary file from an object's, which LLVM's messages then show.
func fileName(object *host.Object) string {
	return strings.ToValidUTF8(strings.TrimSuffix(filepath.Base(object.Name), ")"), "_")
}

// A deviceLink makes the images of one target: one, or PTX and a cubin.
type deviceLink struct {
	*link
	target device.Target
	// modules are the inputs, and job.Inputs the files that they are written to.
	modules []*offload.Image
	job     device.Link
	fortran bool
	ptxas   string
	log     transcript

	// done sets images.
	done   *plan.Job
	images []*offload.Image
}

func (l *link) deviceLinks(objects []*host.Object) ([]*deviceLink, error) {
	targets, err := chooseTargets(l.Selection, objects)
	if err != nil {
		return nil, err
	}
	var links []*deviceLink
	for _, target := range targets {
		d := &deviceLink{link: l, target: target, log: transcript{print: l.runner.Log}}
		d.takeModules(objects)
		if err := d.plan(); err != nil {
			return nil, err
		}
		links = append(links, d)
	}
	return links, nil
}

// temporary names an intermediate file after the output and the target.
func (d *deviceLink) temporary(suffix string) string {
	return d.tempPath(strings.ToValidUTF8(filepath.Base(d.output), "_") + "-" + d.target.String() + suffix)
}

func (d *deviceLink) takeModules(objects []*host.Object) {
	d.job.Probes = map[string]offload.Probes{}
	level, given := options.OptLevel(d.opts.ForDevice(d.target))
	d.job.KeepVariables = options.KeepsVariables(d.opts.ForDevice(d.target))
	for _, object := range objects {
		for _, image := range bitcodeFor(object, d.target) {
			if origin := image.Origin; origin != nil {
				level, d.fortran = max(level, origin.OptLevel), d.fortran || origin.Fortran
				d.job.KeepVariables = d.job.KeepVariables || origin.KeepVariables
			} else if !given {
				// clang does not record its level, and marks what it built at -O0 so that it stays so.
				level = max(level, 2)
			}
			d.modules = append(d.modules, image)
			d.job.Inputs = append(d.job.Inputs, d.tempPath(fileName(object)+"."+d.target.String()+".bc"))
			if image.Origin != nil && image.Origin.Probes != 0 {
				d.job.Probes[d.job.Inputs[len(d.job.Inputs)-1]] = image.Origin.Probes
			}
		}
	}
	d.job.Target, d.job.OptLevel = d.target, level
}

func (d *deviceLink) plan() error {
	name := "the device link for " + d.target.String()
	libraries, librariesBuilt := d.deviceLibraries(d.target.Vendor)
	d.job.Libraries, d.job.Manifest = libraries, d.temporary(".json")
	if d.opts.SaveTemps != "" {
		d.job.SaveIR = d.temporary("-optimised.ll")
	}
	if err := d.findVendorMath(); err != nil {
		return err
	}
	var key cache.Key
	lookup := &plan.Job{Do: func(context.Context) error {
		key = d.cacheKey()
		if d.lookUp(key) {
			d.cached(name)
			return nil
		}
		for i, module := range d.modules {
			if err := os.WriteFile(d.job.Inputs[i], module.Data, 0o666); err != nil {
				return err
			}
		}
		return nil
	}}
	generate := &plan.Job{Name: name, Needs: []*plan.Job{librariesBuilt}}
	finish, outputs, err := d.planFinish(generate)
	if err != nil {
		return err
	}
	generate.Command = d.worker(task{Job: device.Job{Link: &d.job}}, d.log.add)
	collect := &plan.Job{Needs: []*plan.Job{finish}, Do: func(context.Context) error { return d.collect(key, outputs) }}
	d.done = &plan.Job{Needs: []*plan.Job{lookup}, When: &plan.Condition{Holds: func() bool { return d.images == nil }},
		Then: func(context.Context) ([]*plan.Job, error) { return []*plan.Job{collect}, nil }}
	return nil
}

func (d *deviceLink) findVendorMath() (err error) {
	switch {
	case !d.opts.VendorMath:
	case d.target.Vendor == device.NVPTX:
		d.job.VendorMath, err = toolchain.FindLibdevice(d.opts.CUDAPath)
	case d.target.Vendor == device.AMDGPU:
		d.job.VendorMath, err = toolchain.FindOCML(d.opts.ROCmPath)
	}
	return err
}

// An imageFile is where a job leaves an image.
type imageFile struct {
	kind offload.ImageKind
	path string
}

// shareFortranUnits has a CPU image use the program's Fortran I/O, when both are
// linked with it. With a buffer each, their output would come out of order.
const shareFortranUnits = "--export-dynamic-symbol=_FortranAio*"

// planFinish plans what turns generated code into loadable images.
func (d *deviceLink) planFinish(generate *plan.Job) (*plan.Job, []imageFile, error) {
	name, extra := "the link of the "+d.target.String()+" image", d.opts.ForImageLink(d.target)
	if d.target.Vendor == device.NVPTX {
		if len(extra) > 0 {
			d.warn("-Xoffload-linker %s is unused for %s, whose PTX is not linked\nnote: name a target, as in -Xoffload-linker-amdgcn, or use -Xcuda-ptxas", extra[0], d.target)
		}
		d.job.Output = d.temporary(".ptx")
		return d.planCubin(generate)
	}
	linker, err := d.tools.Require("ld.lld", "lld")
	if err != nil {
		return nil, nil, err
	}
	d.job.Output = d.temporary(".o")
	if d.target.Vendor == device.AMDGPU {
		image := d.temporary(".hsaco")
		argv := slices.Concat([]string{linker}, device.ImageLinkArgs(d.target, d.job.Output, image), extra)
		command := &plan.Command{Argv: argv, Report: d.log.add, ResponseFile: true, Unlisted: true, Preload: true}
		return &plan.Job{Name: name, Needs: []*plan.Job{generate}, Command: command}, []imageFile{{offload.Object, image}}, nil
	}
	// clang's driver knows where the C library is. It is asked before the object exists, so that goes by -Xlinker.
	image := d.temporary(".so")
	argv := slices.Concat([]string{d.tools.Program("clang"), "--ld-path=" + linker}, device.ImageLinkArgs(d.target, d.job.Output, image))
	argv = slices.Insert(argv, slices.Index(argv, d.job.Output), "-Xlinker")
	if d.fortran {
		// Plain -Bsymbolic would have the loader, too, prefer the image's own symbols.
		argv = append(argv, "-L"+d.tools.ResourceDir()+"/lib/linux", "-lflang_rt.runtime", "-Wl,-Bsymbolic-non-weak,"+shareFortranUnits)
	}
	query := newQuery(name, append(argv, "-L"+d.tools.LibraryDir(), "-lomp"), d.log.add)
	return &plan.Job{Needs: []*plan.Job{generate, query.job}, Then: func(context.Context) ([]*plan.Job, error) {
		argv, err := query.last(d.job.Output)
		return []*plan.Job{{Name: name, Command: &plan.Command{Argv: append(argv, extra...), Report: d.log.add, ResponseFile: true, Unlisted: true}}}, err
	}}, []imageFile{{offload.Object, image}}, nil
}

func (d *deviceLink) planCubin(generate *plan.Job) (*plan.Job, []imageFile, error) {
	outputs := []imageFile{{offload.PTX, d.job.Output}}
	if d.ptxas = d.opts.Ptxas; d.ptxas == "" {
		d.ptxas = toolchain.FindPtxas(d.opts.CUDAPath)
	}
	if d.ptxas == "" {
		return generate, outputs, nil
	}
	cubin := d.temporary(".cubin")
	return &plan.Job{Needs: []*plan.Job{generate}, Then: func(context.Context) ([]*plan.Job, error) {
		argv := []string{d.ptxas, "-m64", "--gpu-name", d.target.Arch}
		switch ptx, _ := os.ReadFile(d.job.Output); {
		case bytes.Contains(ptx, []byte(".target "+d.target.Arch+", debug")):
			argv = append(argv, "-g")
		case bytes.Contains(ptx, []byte("\t.loc\t")):
			argv = append(argv, "-lineinfo")
		}
		argv = slices.Concat(argv, d.opts.PtxasArgs, []string{"-o", cubin, d.job.Output})
		command := &plan.Command{Argv: argv, Report: d.log.add, Unlisted: true, Tolerate: ptxasLacksTarget}
		return []*plan.Job{{Name: "the assembly of the " + d.target.Arch + " image", Command: command}}, nil
	}}, append(outputs, imageFile{offload.Cubin, cubin}), nil
}

// ptxasLacksTarget recognises a ptxas that is too old or too new for an architecture, whose PTX then ships alone.
func ptxasLacksTarget(diagnostics []byte) bool {
	return bytes.Contains(diagnostics, []byte("is not defined for option 'gpu-name'")) || bytes.Contains(diagnostics, []byte("Unsupported .version"))
}

func (d *deviceLink) collect(key cache.Key, outputs []imageFile) error {
	text, err := os.ReadFile(d.job.Manifest)
	if err != nil {
		return err
	}
	manifest, err := offload.DecodeManifest(text)
	if err != nil {
		return err
	}
	for _, output := range outputs {
		data, err := os.ReadFile(output.path)
		if err != nil && output.kind == offload.Cubin {
			continue
		} else if err != nil {
			return err
		}
		d.images = append(d.images, &offload.Image{Kind: output.kind, Triple: d.target.Triple(), Arch: d.target.Arch, Manifest: manifest, Data: data})
	}
	section, err := offload.EncodeAll(d.images)
	if err == nil && d.cacheable() {
		d.cache.Put(key, section, d.log.text)
	}
	return err
}

// cacheable is false if the image's linker has arguments of the user's, which may name any file.
func (d *deviceLink) cacheable() bool {
	return d.cache != nil && len(d.opts.ForImageLink(d.target)) == 0
}

func (d *deviceLink) cacheKey() cache.Key {
	if !d.cacheable() {
		return cache.Key{}
	}
	key := append(d.toolsKey("device link"), d.target.String(), filepath.Base(d.job.Libraries), files.Stamp(d.ptxas), files.Stamp(d.job.VendorMath),
		fmt.Sprintf("%v %d %v %v %q", d.opts.Passes, d.job.OptLevel, d.job.KeepVariables, d.fortran, d.opts.PtxasArgs))
	for i, module := range d.modules {
		key = append(key, string(module.Data), fmt.Sprint(d.job.Probes[d.job.Inputs[i]]))
	}
	return cache.NewKey(key...)
}

func (d *deviceLink) lookUp(key cache.Key) bool {
	if !d.cacheable() {
		return false
	}
	var images []*offload.Image
	parts, ok := d.cache.Get(key, func(parts [][]byte) bool {
		if len(parts) == 2 {
			images, _ = offload.Decode(parts[0])
		}
		return len(images) > 0
	})
	if ok {
		d.images = images
		d.runner.Log(parts[1])
	}
	return ok
}
