package main

import (
	"debug/elf"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver"
	"github.com/offcc/offcc/host"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/system/files"
	offrt "github.com/offcc/offcc/runtime"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", UsageText: "offcc run [flags] SOURCES-or-PROGRAM [-- ARGS]",
		Usage:           "build if needed, then run on a GPU, or else on an emulator",
		SkipFlagParsing: true, Action: run,
	}
}

var probeGPUs = sync.OnceValue(offrt.ProbeGPUs)

// localGPUs gives the processors of this machine's GPUs, without the features that they are set to now.
func localGPUs() []string {
	// Loading a driver to hear that there is no GPU would slow a small compile by a
	// fifth. One that LD_LIBRARY_PATH supplies may need no device file, though.
	if !slices.ContainsFunc([]string{"/dev/kfd", "/dev/nvidiactl", "/dev/nvmap", "/dev/dxg"}, files.Exists) && os.Getenv("LD_LIBRARY_PATH") == "" {
		return nil
	}
	var processors []string
	for _, probe := range probeGPUs() {
		for _, gpu := range probe.GPUs {
			processor, _, _ := strings.Cut(gpu.Arch, ":")
			processors = append(processors, processor)
		}
	}
	return processors
}

func run(ctx *cli.Context) error {
	inputs, args := ctx.Args().Slice(), []string(nil)
	if i := slices.Index(inputs, "--"); i >= 0 {
		inputs, args = inputs[:i], inputs[i+1:]
	}
	switch {
	case len(inputs) == 0:
		return usageError(ctx, "offcc run needs sources or a program")
	case inputs[0] == "--help" || inputs[0] == "-h":
		return cli.ShowSubcommandHelp(ctx)
	case isProgram(inputs[0]) && len(inputs) > 1:
		return usageError(ctx, inputs[0]+" is a program, whose arguments go after --")
	case isProgram(inputs[0]):
		if err := chooseDevice(inputs[0]); err != nil {
			return err
		}
		return execute(inputs[0], append(inputs[:1:1], args...))
	}
	temp, err := files.NewTempDir()
	if err != nil {
		return err
	}
	defer temp.Remove()
	program := filepath.Join(temp.Path, "a.out")
	// clang++ would read a .c file as C++, so only C++ sources choose it.
	name := os.Args[0]
	if slices.ContainsFunc(inputs, isCXX) {
		name = "offcc++"
	}
	invocation := newInvocation(name, append(slices.Clip(inputs), "-o", program))
	invocation.DefaultTarget = defaultTarget()
	signals := make(chan os.Signal, len(buildSignals))
	failure := compile(invocation, signals)
	signal.Stop(signals)
	if errors.Is(failure, driver.ErrHelp) {
		return cli.ShowSubcommandHelp(ctx)
	} else if failure != nil {
		return failure
	}
	if !isProgram(program) {
		return errors.New("these flags build no program, so there is nothing to run")
	}
	if err := chooseDevice(program); err != nil {
		return err
	}
	return runChild(program, args)
}

func isCXX(path string) bool {
	return slices.Contains([]string{".cc", ".cpp", ".cxx", ".c++", ".C"}, filepath.Ext(path))
}

// isProgram tells a linked program from an object or a shared library.
func isProgram(path string) bool {
	if files.IsSpecial(path) {
		return false
	}
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer files.Close(file)
	return file.Type == elf.ET_EXEC || slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}

// defaultTarget suits the device that OFFCC_DEVICE names, or else this machine, or else the first vendor's emulator.
func defaultTarget() string {
	vendor, named := device.ForBackend(os.Getenv("OFFCC_DEVICE"))
	if !named && len(localGPUs()) > 0 {
		return "--offload-arch=native"
	}
	if !named {
		vendor = device.Vendors()[0]
	}
	return "-fopenmp-targets=" + string(vendor)
}

// chooseDevice asks for an emulator if the user has named no device, and no GPU can run the program.
func chooseDevice(program string) error {
	if name := os.Getenv("OFFCC_DEVICE"); name != "" && name != "auto" {
		return nil
	}
	described, err := host.Read(program)
	if err != nil {
		return err
	}
	images := described[0].Images
	forGPU := slices.ContainsFunc(images, func(i *offload.Image) bool {
		vendor, ok := device.VendorOf(i.Triple)
		return ok && vendor.IsGPU()
	})
	// A program with no image may load libraries that have some.
	if forGPU && !slices.ContainsFunc(images, runsOnLocalGPU) || len(images) == 0 && len(localGPUs()) == 0 {
		return os.Setenv("OFFCC_DEVICE", "emu")
	}
	return nil
}

func runsOnLocalGPU(image *offload.Image) bool {
	target, known := device.TargetOf(image.Triple, image.Arch)
	for _, probe := range probeGPUs() {
		if known && slices.ContainsFunc(probe.GPUs, func(gpu offrt.DeviceInfo) bool { return target.RunsOn(gpu.Arch) }) {
			return true
		}
	}
	return false
}

// runChild runs a program that must be removed afterwards, and ends as it does.
func runChild(program string, args []string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdout = os.Stdout
	return supervise(cmd)
}

// supervise runs a command that dies with this process, and passes signals on to it.
func supervise(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return runPassing(cmd, func(os.Signal) bool { return true })
}

// runPassing passes some of the signals that this process gets on to a command, and gives the way that it ended.
func runPassing(cmd *exec.Cmd, pass func(os.Signal) bool) error {
	cmd.Stdin, cmd.Stderr = os.Stdin, os.Stderr
	signals := catchSignals(syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		for s := range signals {
			if pass(s) {
				_ = cmd.Process.Signal(s)
			}
		}
	}()
	err := cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		return err
	}
	if wait, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return killed(wait.Signal())
	}
	return status(cmd.ProcessState.ExitCode())
}
