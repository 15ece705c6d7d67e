package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/offcc/offcc"
	"github.com/offcc/offcc/debug/trace"
	nvptx "github.com/offcc/offcc/device/nvptx/codegen"
	"github.com/offcc/offcc/internal/build/cache"
	"github.com/offcc/offcc/internal/build/rtbuild"
	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/system/files"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", UsageText: "offcc doctor", Usage: "list the tools, drivers and devices found, with the fix for each gap",
		Action: doctor,
	}
}

// A need says whether offcc can work without something, in the word that reports its lack.
type need string

const (
	required need = "MISSING"
	optional need = "none"
)

// A checkup is the lines of the report so far.
type checkup struct {
	lines  []string
	broken bool
}

// add reports what was found, or if that is empty the fix.
func (c *checkup) add(what, found string, n need, fix string) {
	if found != "" {
		c.lines = append(c.lines, "ok\t"+what+"\t"+found)
		return
	}
	c.lines = append(c.lines, string(n)+"\t"+what+"\t"+strings.ReplaceAll(fix, "\nnote: ", "\n\t\t"))
	c.broken = c.broken || n == required
}

func doctor(ctx *cli.Context) error {
	if ctx.Args().Present() {
		return usageError(ctx, "offcc doctor takes no argument")
	}
	var c checkup
	store := toolchain.OpenStore()
	c.checkLLVM()
	c.checkRuntime(store)
	c.add("ptxas", nvptx.FindPtxas(""), optional, "NVIDIA images will be PTX, which the driver compiles at start-up; for cubins, put ptxas on PATH")
	for _, probe := range probeGPUs() {
		for _, gpu := range probe.GPUs {
			c.add(probe.Backend, gpu.Name+" ("+gpu.Arch+")", optional, "")
		}
		if len(probe.GPUs) == 0 {
			c.add(probe.Backend, "", optional, noGPU(probe.Backend, probe.Err))
		}
	}
	c.add("other devices", "emu:amdgcn, emu:nvptx, cpu", required, "")
	c.checkTracing()
	switch results, err := cache.Open(); {
	case err != nil:
		c.add("cache", "", required, err.Error())
	case results == nil:
		c.add("cache", "", optional, "it is off; set OFFCC_CACHE to a folder")
	default:
		c.add("cache", results.Dir, optional, "")
	}
	if _, err := os.Stdout.Write(table(c.lines)); err != nil || !c.broken {
		return err
	}
	return errors.New("something that offcc needs is missing")
}

func (c *checkup) checkTracing() {
	if err := trace.CheckEBPF(); err != nil {
		c.add("eBPF", "", optional, err.Error()+"\nnote: offcc trace works without it, but for -p and programs on libomptarget; sudo allows those")
	} else {
		c.add("eBPF", "offcc trace can attach to running programs", optional, "")
	}
}

func noGPU(backend string, reason error) string {
	fix := "for NVIDIA GPUs, install NVIDIA's driver, which has libcuda.so.1"
	if backend == "hsa" {
		fix = "for AMD GPUs: sudo apt-get install libhsa-runtime64-1, and join the group of /dev/kfd"
	}
	if reason == nil {
		return fix
	}
	return reason.Error() + "\nnote: " + fix
}

func (c *checkup) checkLLVM() {
	tools, err := toolchain.Find()
	if err != nil {
		c.add("LLVM "+toolchain.LLVMVersion, "", required, err.Error())
		return
	}
	c.add("LLVM "+toolchain.LLVMVersion, tools.Prefix, required, "")
	c.add("libLLVM", tools.Library, required, "")
	for _, program := range []struct {
		name, debianPackage string
		need                need
	}{
		{"clang", toolchain.ClangPackage, required},
		{"ld.lld", toolchain.LLDPackage, required},
		{"llvm-as", toolchain.LLVMPackage, required},
		{"flang", toolchain.FlangPackage, optional},
	} {
		path, found := tools.Program(program.name), ""
		if files.Exists(path) {
			found = path
		}
		c.add(program.name, found, program.need, "there is no "+path+"\nnote: sudo apt-get install "+program.debianPackage)
	}
	libomp, err := tools.Libomp()
	c.add("libomp", libomp, required, fmt.Sprintf("%v\nnote: sudo apt-get install %s", err, toolchain.LibompPackage))
	// A missing libomp is a flaw too, and has its line already.
	if err == nil {
		if flaw := tools.Flaw(); flaw != nil {
			c.add("installation", "", required, flaw.Error())
		}
	}
	libclc, err := tools.Libclc("amdgcn-amd-amdhsa.bc")
	c.add("libclc", libclc, required, fmt.Sprint(err))
}

// checkRuntime asks for the tools that build the host runtime only until it is built.
func (c *checkup) checkRuntime(store *toolchain.Store) {
	name := toolchain.HostRuntime(offcc.RuntimeID())
	if store.Has(name) {
		c.add("host runtime", store.Path(name), required, "")
		return
	}
	c.add("host runtime", "", optional, "the first link that needs it builds it, in "+store.Dir)
	for _, tool := range [][2]string{
		{"go", "install Go 1.26 or later, which builds the host runtime"},
		{rtbuild.Compiler(), "sudo apt-get install gcc"},
		{"objcopy", "sudo apt-get install binutils"},
		{"ar", "sudo apt-get install binutils"},
	} {
		path, _ := exec.LookPath(tool[0])
		c.add(tool[0], path, required, tool[1])
	}
}
