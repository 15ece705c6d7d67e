package codegen

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/format/offload"
)

// FindPtxas gives the path of NVIDIA's assembler, or "". cudaPath, the root of
// a toolkit, is the only place tried unless it is empty.
func FindPtxas(cudaPath string) string {
	roots := []string{cudaPath}
	if cudaPath == "" {
		if path, err := exec.LookPath("ptxas"); err == nil {
			return path
		}
		roots = usualRoots()
	}
	return target.FirstBelow(roots, "bin/ptxas")
}

func usualRoots() []string {
	return []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda"}
}

// Finish ships the PTX, and a cubin too where there is a ptxas.
func (Vendor) Finish(arch string, o target.FinishOptions) (target.Finishing, error) {
	f := target.Finishing{Code: o.Stem + ".ptx"}
	f.Images = []target.ImageFile{{Kind: offload.PTX, Path: f.Code}}
	if len(o.LinkerArgs) > 0 {
		f.Warnings = []string{fmt.Sprintf("-Xoffload-linker %s is unused for %s, whose PTX is not linked\n"+
			"note: name a target, as in -Xoffload-linker-amdgcn, or use -Xcuda-ptxas", o.LinkerArgs[0], arch)}
	}
	ptxas := o.Toolkits.Ptxas
	if ptxas == "" {
		ptxas = FindPtxas(o.Toolkits.CUDA)
	}
	if ptxas == "" {
		return f, nil
	}
	cubin := o.Stem + ".cubin"
	f.ToolOptions = o.Stem + ".options"
	f.Steps = []target.Step{{
		Name: "the assembly of the " + arch + " image", Tool: ptxas,
		Args:   slices.Concat([]string{"--gpu-name", arch, "--options-file", f.ToolOptions}, o.AssemblerArgs, []string{"-o", cubin, f.Code}),
		Inputs: []string{f.Code, f.ToolOptions}, Outputs: []string{cubin},
		// A ptxas that is too old or too new for the architecture leaves the PTX to ship alone.
		Tolerated: []string{"is not defined for option 'gpu-name'", "Unsupported .version"},
	}}
	f.Images = append(f.Images, target.ImageFile{Kind: offload.Cubin, Path: cubin, Optional: true})
	return f, nil
}

// ToolOptions has ptxas keep as much debug information as the PTX holds.
func (Vendor) ToolOptions(code []byte) string {
	_, targets, _ := bytes.Cut(code, []byte(".target "))
	targets, _, _ = bytes.Cut(targets, []byte("\n"))
	options := "-m64"
	switch {
	case bytes.HasSuffix(targets, []byte(", debug")):
		options += " -g"
	case bytes.Contains(code, []byte("\t.loc\t")):
		options += " -lineinfo"
	}
	return options + "\n"
}
