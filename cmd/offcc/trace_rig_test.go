package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/offcc/offcc/debug/trace"
	"github.com/offcc/offcc/internal/testing/testbuild"
	"github.com/offcc/offcc/internal/testing/testtool"
)

// A traceRig builds the programs of testdata/trace, each at first need.
type traceRig struct {
	dir   string
	built sync.Map
}

func (r *traceRig) program(t testing.TB, name string) string {
	t.Helper()
	path, sources := filepath.Join(r.dir, name), filepath.Join(testbuild.Root(t), "testdata", "trace")
	if _, ok := r.built.LoadOrStore(name, true); ok {
		return path
	}
	const cpu, library = "-g -O2 -fopenmp-targets=x86_64 ", " -Dmain=known_main -fPIC -shared"
	llvm := "-g -O2 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -Wl,-rpath," + filepath.Dir(filepath.Dir(testtool.LLVM(t, "clang"))) + "/lib "
	args := append(strings.Fields(map[string]string{
		"known": cpu + "known.c", "known.so": cpu + "known.c" + library, "waste": cpu + "waste.c", "steady": cpu + "steady.c",
		"known-bare": "-O2 --offload-arch=gfx90a --offload-arch=sm_90 known.c",
		"known.o":    cpu + "-c -Dmain=known_main known.c", "obey": "obey.c", "obey-known": cpu + "obey.c " + filepath.Join(r.dir, "known.o"),
		"llvm-known": llvm + "known.c", "llvm-waste": llvm + "waste.c",
	}[name]), "-o", path)
	if !strings.HasPrefix(name, "llvm-") {
		testbuild.Compile(t, sources, args...)
		return path
	}
	clang := exec.Command(testtool.LLVM(t, "clang"), args...)
	clang.Dir = sources
	if output, err := clang.CombinedOutput(); err != nil {
		t.Fatalf("clang, which needs liboffload and clang-tools (run make setup): %v\n%s", err, output)
	}
	return path
}

var whyNoEBPF = sync.OnceValue(trace.CheckEBPF)

// needEBPF skips only for what the kernel lacks or forbids. A program that the verifier refuses fails the test.
func needEBPF(t testing.TB) {
	t.Helper()
	if err := whyNoEBPF(); err != nil && regexp.MustCompile(`CAP_|CONFIG_|locked down`).MatchString(err.Error()) {
		testtool.Skip(t, testtool.Machine, "eBPF is not allowed here: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}
}

// eachWay runs a test with eBPF and without, and gives it the flags and the report's method.
func eachWay(t *testing.T, test func(t *testing.T, flags []string, method string)) {
	t.Run("eBPF", func(t *testing.T) {
		needEBPF(t)
		test(t, nil, "with eBPF")
	})
	t.Run("in-process", func(t *testing.T) { test(t, []string{"--in-process"}, "in-process") })
}

type traffic struct{ Copies, Bytes int }

// A traceFile is what docs/tracing.md says of a .json file.
type traceFile struct {
	TraceEvents []struct {
		Ph, Cat, Name string
		Pid, Tid      int
		Ts, Dur       float64
		Args          map[string]json.RawMessage
	}
	OtherData traceSummary
}

type traceSummary struct {
	Version, Events, Lost, Processes int
	Method                           string
	Kernels, Variables               []struct {
		Name, Location                         string
		Calls, DeviceTimed, Allocations, Frees int
		ToDevice, FromDevice, OnDevice         traffic
	}
	Advice []struct{ Kind, Location, Variable string }
	Notes  []string
}

// byLine sums the rows of each line, and divides them by the number of runs.
func (s *traceSummary) byLine(runs int) string {
	sums := map[string]map[string]int{}
	for i, row := range slices.Concat(s.Kernels, s.Variables) {
		at := filepath.Base(row.Location)
		if sums[at] == nil {
			sums[at] = map[string]int{}
		}
		if sums[at]["launches"] += row.Calls; i < len(s.Kernels) {
			continue
		}
		for what, n := range map[string]int{"allocs": row.Allocations, "frees": row.Frees, "to": row.ToDevice.Copies, "to-bytes": row.ToDevice.Bytes,
			"from": row.FromDevice.Copies, "from-bytes": row.FromDevice.Bytes, "on": row.OnDevice.Copies, "on-bytes": row.OnDevice.Bytes} {
			sums[at][what] += n
		}
	}
	var lines []string
	for at, sum := range sums {
		for _, what := range []string{"launches", "allocs", "to", "to-bytes", "from", "from-bytes", "on", "on-bytes", "frees"} {
			if sum[what] != 0 {
				at += fmt.Sprintf(" %s=%g", what, float64(sum[what])/float64(runs))
			}
		}
		lines = append(lines, at+"\n")
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

// A tracer is a run of offcc trace that writes a .json file.
type tracer struct {
	*exec.Cmd
	json           string
	stdout, stderr strings.Builder
}

func command(t testing.TB, argv ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.WaitDelay = slices.Concat(os.Environ(), testbuild.Env(t), []string{"OMP_NUM_THREADS=2", "KMP_BLOCKTIME=0"}), time.Second
	return cmd
}

func newTracer(t testing.TB, flags []string, args ...string) *tracer {
	r := &tracer{json: filepath.Join(t.TempDir(), "trace.json")}
	r.Cmd = command(t, slices.Concat([]string{testbuild.Offcc(t), "trace", "-o", r.json}, flags, args)...)
	r.Stdout, r.Stderr = &r.stdout, &r.stderr
	return r
}

// unprivileged has the command start with no capability but those named, even for root.
func unprivileged(t testing.TB, cmd *exec.Cmd, kept ...string) {
	if os.Geteuid() != 0 {
		return
	}
	setpriv, err := exec.LookPath("setpriv")
	if err != nil {
		t.Fatal(err)
	}
	cmd.Path, cmd.Args = setpriv, append([]string{"setpriv", "--inh-caps=-all", strings.Join(append([]string{"--bounding-set=-all"}, kept...), ",")}, cmd.Args...)
}

// result waits for the command, which it starts if need be.
func (r *tracer) result(t testing.TB, status int) *traceFile {
	t.Helper()
	r.finish(t, status)
	text, err := os.ReadFile(r.json)
	file := new(traceFile)
	if err == nil {
		err = json.Unmarshal(text, file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func (r *tracer) finish(t testing.TB, status int) {
	t.Helper()
	if r.Process == nil {
		must(t, r.Start())
	}
	if err := r.Wait(); r.ProcessState.ExitCode() != status {
		t.Fatalf("offcc trace: %v, want status %d\n%s", err, status, &r.stderr)
	}
}

// attach returns once the tracer says that it is attached.
func attach(t *testing.T, process int, flags ...string) *tracer {
	r := newTracer(t, flags, "-p", fmt.Sprint(process))
	stderr, writer := io.Pipe()
	r.Stderr = io.MultiWriter(&r.stderr, writer)
	t.Cleanup(func() { _ = writer.Close() })
	must(t, r.Start())
	lines := bufio.NewReader(stderr)
	if line, _ := lines.ReadString('\n'); !strings.HasPrefix(line, "offcc: tracing process") {
		t.Fatalf("offcc trace -p said %q", line)
	}
	go func() { _, _ = io.Copy(io.Discard, lines) }()
	return r
}

func (r *tracer) detach(t *testing.T) *traceFile {
	t.Helper()
	must(t, r.Process.Signal(syscall.SIGINT))
	return r.result(t, 0)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A servant is a running obey.c.
type servant struct {
	*exec.Cmd
	orders  io.WriteCloser
	replies *bufio.Reader
}

func startServant(t *testing.T, cmd *exec.Cmd) *servant {
	orders, err := cmd.StdinPipe()
	must(t, err)
	// Unlike StdoutPipe, this outlives the command.
	replies, writer, err := os.Pipe()
	must(t, err)
	cmd.Stdout = writer
	must(t, cmd.Start())
	must(t, writer.Close())
	t.Cleanup(func() { _, _, _ = orders.Close(), cmd.Wait(), replies.Close() })
	return &servant{cmd, orders, bufio.NewReader(replies)}
}

// order checks that known.c ran on a device.
func (s *servant) order(t *testing.T, words ...string) {
	t.Helper()
	_, err := fmt.Fprintln(s.orders, strings.Join(words, " "))
	must(t, err)
	for _, want := range []string{knownOutput, "done\n"} {
		if got, err := s.replies.ReadString('\n'); got != want {
			t.Fatalf("after %q the program said %q: %v", words, got, err)
		}
	}
}
