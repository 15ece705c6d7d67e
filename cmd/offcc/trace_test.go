package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/offcc/offcc/internal/testing/testbuild"
	"github.com/offcc/offcc/internal/testing/testtool"
)

const knownOutput = "y[7] = 14, on the device: 1\n"

// knownLines is worked out from the source of known.c, by OpenMP's rules.
const knownLines = `known.c:15 allocs=2 to=1 to-bytes=4000
known.c:18 to=3 to-bytes=2400
known.c:19 launches=3
known.c:23 from=1 from-bytes=40
known.c:24 launches=1 allocs=1 from=1 from-bytes=4 frees=1
known.c:26 from=1 from-bytes=4000 frees=2
known.c:28 allocs=1
known.c:29 to=1 to-bytes=256
known.c:30 on=1 on-bytes=64
known.c:31 from=1 from-bytes=32
known.c:32 frees=1
`

func (f *traceFile) wantKnown(t *testing.T, method string, runs, processes int) {
	t.Helper()
	s := &f.OtherData
	if got := s.byLine(runs); got != knownLines {
		t.Errorf("each of %d runs has\n%swant\n%snotes: %q", runs, got, knownLines, s.Notes)
	}
	if s.Version != 1 || s.Method != method || s.Lost != 0 || s.Processes != processes {
		t.Errorf("version %d, recorded %s, %d lost, %d processes", s.Version, s.Method, s.Lost, s.Processes)
	}
}

func wantText(t *testing.T, text fmt.Stringer, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text.String()) {
			t.Errorf("there is no %q in\n%s", pattern, text)
		}
	}
}

func TestTrace(t *testing.T) {
	rig := &traceRig{dir: t.TempDir()}
	for _, test := range []struct {
		name string
		run  func(*testing.T, *traceRig)
	}{
		{"known", traceKnown}, {"without -g", traceBare}, {"unprivileged", traceUnprivileged}, {"removed", traceRemoved}, {"tree", traceTree}, {"attach", traceAttach},
		{"attach to a parent", traceAttachToParent}, {"outlived", traceOutlived}, {"advice", traceAdvice},
		{"libomptarget", traceLibomptarget}, {"million", traceMillion}, {"lost", traceLost},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, rig) })
	}
}

func traceKnown(t *testing.T, rig *traceRig) {
	eachWay(t, func(t *testing.T, flags []string, method string) {
		r := newTracer(t, flags, "--", rig.program(t, "known"), "3")
		r.Env = append(r.Env, "OFFCC_LOG=map,launch")
		file := r.result(t, 3)
		file.wantKnown(t, method, 1, 1)
		wantText(t, &r.stdout, `\A`+regexp.QuoteMeta(knownOutput)+`\z`)
		wantText(t, &r.stderr, `^offcc: trace: 27 events from 1 process in .*, 0 lost, recorded `+method+`$`,
			`^main:19 +known.c:19 +3 `, `^main:24 +known.c:24 +1 .* - +4 B$`, `^weights +known.c:18 +0 .* 2400 B in 3 +- +-$`,
			`^total +4 .* 6656 B in 5 +4076 B in 4 +64 B in 1$`)

		// The timeline has the events that the log prints, in order and one after another.
		var logged, drawn []string
		for _, m := range regexp.MustCompile(`(?m)^offcc: device 0: (\S+)(?:.* bytes=(\d+))?`).FindAllStringSubmatch(r.stderr.String(), -1) {
			if m[1] != "launch" {
				logged = append(logged, strings.Replace(m[1], "done", "kernel", 1)+m[2])
			}
		}
		var end float64
		for _, e := range file.TraceEvents[1:] {
			if e.Ph != "X" || e.Ts < end-0.01 || e.Pid != file.TraceEvents[0].Pid || e.Tid != e.Pid {
				t.Errorf("after an event that ends at %f comes %+v", end, e)
			}
			end, drawn = e.Ts+e.Dur, append(drawn, e.Cat+strings.TrimPrefix(string(e.Args["bytes"]), "0"))
		}
		if len(drawn) != 23 || !slices.Equal(logged, drawn) {
			t.Errorf("the log has\n%v\nand the timeline\n%v", logged, drawn)
		}
	})
}

func traceBare(t *testing.T, rig *traceRig) {
	r := newTracer(t, nil, "--", rig.program(t, "known-bare"))
	r.Env = append(r.Env, "OFFCC_DEVICE=emu")
	r.finish(t, 0)
	wantText(t, &r.stderr, `^main:19 +main:19 +3 `, `^0x\w+ +main:24 +1 .* 4 B in 1`, `^0x\w+ +main\+0x\w+ +1 .* 4000 B in 1`, `^total +4 .* 6656 B in 5 +4076 B in 4 `)
}

func traceUnprivileged(t *testing.T, rig *traceRig) {
	r := newTracer(t, nil, "--", rig.program(t, "known"))
	unprivileged(t, r.Cmd)
	r.result(t, 0).wantKnown(t, "in-process", 1, 1)
	wantText(t, &r.stderr, "recorded its own events, since eBPF can't be used: this process lacks CAP_BPF and CAP_PERFMON$")

	r = newTracer(t, nil, "-p", fmt.Sprint(os.Getpid()))
	unprivileged(t, r.Cmd)
	r.finish(t, 1)
	wantText(t, &r.stderr, "^offcc: error: attaching to a process needs eBPF, and this process lacks CAP_BPF and CAP_PERFMON$")
}

// Without CAP_SYS_ADMIN a removed file can't be opened, so its process gets a ring, though the file is probed already.
func traceRemoved(t *testing.T, rig *traceRig) {
	needEBPF(t)
	rig.program(t, "known.o")
	program := copyOf(t, rig.program(t, "obey-known"))
	r := newTracer(t, nil, "--", program)
	unprivileged(t, r.Cmd, "+bpf", "+perfmon")
	s := startServant(t, r.Cmd)
	s.order(t, "run rm", program, "&&", rig.program(t, "known"))
	s.order(t, "call")
	must(t, s.orders.Close())
	if got := r.result(t, 0).OtherData; got.Events != 2*27 {
		t.Errorf("two runs made %d events, with the notes %q", got.Events, got.Notes)
	}
}

// copyOf gives a file that no tracer has seen.
func copyOf(t *testing.T, program string) string {
	content, err := os.ReadFile(program)
	must(t, err)
	path := filepath.Join(t.TempDir(), "copy")
	// A child that is being forked would hold the file open for writing.
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
	must(t, os.WriteFile(path, content, 0o777))
	return path
}

// spread runs known.c five times in four processes, while a stranger runs the same files.
func spread(t *testing.T, rig *traceRig, s *servant) {
	known, library := rig.program(t, "known"), rig.program(t, "known.so")
	s.order(t, "fork", library)
	s.order(t, "run", known)
	s.order(t, "run env -i", copyOf(t, known))
	s.order(t, "load", library)
	stranger := startServant(t, command(t, rig.program(t, "obey")))
	stranger.order(t, "load", library)
	stranger.order(t, "run", known)
	s.order(t, "thread", library)
}

func traceTree(t *testing.T, rig *traceRig) {
	eachWay(t, func(t *testing.T, flags []string, method string) {
		r := newTracer(t, flags, "--", rig.program(t, "obey"))
		s := startServant(t, r.Cmd)
		spread(t, rig, s)
		must(t, s.orders.Close())
		r.result(t, 0).wantKnown(t, method, 5, 4)
	})
}

func traceAttachToParent(t *testing.T, rig *traceRig) {
	needEBPF(t)
	s := startServant(t, command(t, rig.program(t, "obey")))
	r := attach(t, s.Process.Pid)
	spread(t, rig, s)
	// The trace ends with its process.
	must(t, s.orders.Close())
	r.result(t, 0).wantKnown(t, "with eBPF", 5, 4)
}

func traceAttach(t *testing.T, rig *traceRig) {
	needEBPF(t)
	rig.program(t, "known.o")
	s := startServant(t, command(t, rig.program(t, "obey-known")))
	limits := func() string {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/limits", s.Process.Pid))
		must(t, err)
		return string(text)
	}
	s.order(t, "call")
	before := limits()
	for runs := 1; runs <= 2; runs++ {
		r := attach(t, s.Process.Pid)
		for range runs {
			s.order(t, "call")
		}
		r.detach(t).wantKnown(t, "with eBPF", runs, 1)
		s.order(t, "call")
	}
	attach(t, s.Process.Pid, "--duration", "10ms").finish(t, 0)
	if s.order(t, "call"); limits() != before {
		t.Errorf("the limits were\n%sand are\n%s", before, limits())
	}
}

// A program goes on when its tracer is killed, even with more events than the ring holds.
func traceOutlived(t *testing.T, rig *traceRig) {
	eachWay(t, func(t *testing.T, flags []string, _ string) {
		r := newTracer(t, flags, "--", rig.program(t, "obey"))
		s := startServant(t, r.Cmd)
		s.order(t, "load", rig.program(t, "known.so"))
		must(t, r.Process.Kill())
		for range 600 {
			s.order(t, "load", rig.program(t, "known.so"))
		}
		s.order(t, "run", rig.program(t, "known"))
	})
}

func markedAdvice(t *testing.T) (marked []string) {
	source, err := os.ReadFile(filepath.Join(testbuild.Root(t), "testdata", "trace", "waste.c"))
	must(t, err)
	for i, line := range strings.Split(string(source), "\n") {
		if _, advice, ok := strings.Cut(line, "// advice: "); ok {
			marked = append(marked, fmt.Sprintf("waste.c:%d %s", i+1, advice))
		}
	}
	return marked
}

func (f *traceFile) wantAdvice(t *testing.T, want []string) {
	t.Helper()
	var got []string
	for _, a := range f.OtherData.Advice {
		got = append(got, fmt.Sprintf("%s %s %s", filepath.Base(a.Location), a.Kind, a.Variable))
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("the advice is\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func traceAdvice(t *testing.T, rig *traceRig) {
	eachWay(t, func(t *testing.T, flags []string, _ string) {
		r := newTracer(t, flags, "--", rig.program(t, "waste"))
		r.result(t, 0).wantAdvice(t, markedAdvice(t))
		wantText(t, &r.stderr, "^waste.c:10: advice: a is mapped 100 times here, which moves 3.28 MB to the device and 3.28 MB from the device")
	})
}

func traceLibomptarget(t *testing.T, rig *traceRig) {
	needEBPF(t)
	r := newTracer(t, nil, "--", rig.program(t, "llvm-known"))
	r.result(t, 0).wantKnown(t, "with eBPF", 1, 1)
	wantText(t, &r.stdout, regexp.QuoteMeta(knownOutput))
	wantText(t, &r.stderr, "inferred from the map clauses", `^main:19 +known.c:19 +3 `, `^weights +known.c:18 `)

	// What is inferred must be what libomptarget itself says that it copies.
	r = newTracer(t, nil, "--", rig.program(t, "llvm-waste"))
	r.Env = append(r.Env, "LIBOMPTARGET_INFO=32")
	file := r.result(t, 0)
	file.wantAdvice(t, slices.DeleteFunc(markedAdvice(t), func(advice string) bool {
		return strings.Contains(advice, "round-trip") || strings.Contains(advice, "repeated-copy")
	}))
	balance := map[string]int{}
	for _, m := range regexp.MustCompile(`Copying data from (host|device) to .* Size=(\d+)`).FindAllStringSubmatch(r.stderr.String(), -1) {
		balance[map[string]string{"host": "to-device", "device": "from-device"}[m[1]]+" "+m[2]]++
	}
	for _, e := range file.TraceEvents {
		if e.Cat == "to-device" || e.Cat == "from-device" {
			balance[e.Cat+" "+string(e.Args["bytes"])]--
		}
	}
	for copies, surplus := range balance {
		if surplus != 0 {
			t.Errorf("libomptarget logs %d more copies %s bytes than the trace has", surplus, copies)
		}
	}
}

func traceMillion(t *testing.T, rig *traceRig) {
	if !testtool.Full() {
		testtool.Skip(t, testtool.Request, "make test-full traces a million events")
	}
	const launches, limitKiB = 166_667, 200_000_000 >> 10
	eachWay(t, func(t *testing.T, flags []string, _ string) {
		page := filepath.Join(t.TempDir(), "trace.html")
		r := newTracer(t, flags, "-o", page, "--", rig.program(t, "steady"), fmt.Sprint(launches), "0")
		must(t, os.Symlink(os.DevNull, r.json))
		r.finish(t, 0)
		wantText(t, &r.stderr, `^offcc: trace: 1000003 events .*, 0 lost`, fmt.Sprintf(`^launch:9 +steady.c:9 +%d `, launches))
		// The peak starts from this process's own, which is why the figure is an upper bound.
		if peak := r.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; peak > max(limitKiB, ownPeakKiB(t)) {
			t.Errorf("the tracer took %d KiB", peak)
		}
	})
}

func ownPeakKiB(t *testing.T) int64 {
	var usage syscall.Rusage
	must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Maxrss
}

// While the tracer is stopped, a small ring overflows. No event goes uncounted.
func traceLost(t *testing.T, rig *traceRig) {
	needEBPF(t)
	const runs, eventsPerRun = 20, 26
	s := startServant(t, command(t, rig.program(t, "obey")))
	s.order(t, "load", rig.program(t, "known.so"))
	r := attach(t, s.Process.Pid, "--buffer", "16")
	must(t, r.Process.Signal(syscall.SIGSTOP))
	var status syscall.WaitStatus
	_, err := syscall.Wait4(r.Process.Pid, &status, syscall.WUNTRACED, nil)
	must(t, err)
	for range runs {
		s.order(t, "load", rig.program(t, "known.so"))
	}
	must(t, r.Process.Signal(syscall.SIGCONT))
	if got := r.detach(t).OtherData; got.Lost == 0 || got.Events == 0 || got.Events+got.Lost != runs*eventsPerRun {
		t.Errorf("%d events arrived and %d were lost, of %d", got.Events, got.Lost, runs*eventsPerRun)
	}
	wantText(t, &r.stderr, `^offcc: note: \d+ events did not reach the tracer`)
}

// BenchmarkTrace gives the time of a launch, as the program sees it, alone and under each way of tracing.
func BenchmarkTrace(b *testing.B) {
	steady := (&traceRig{dir: b.TempDir()}).program(b, "steady")
	for _, work := range [][]string{{"1000", "1000"}, {"100000", "0"}} {
		for _, way := range [][]string{{"untraced"}, {"eBPF", "trace"}, {"in-process", "trace", "--in-process"}} {
			b.Run(fmt.Sprintf("kernel=%sus/%s", work[1], way[0]), func(b *testing.B) {
				argv := append([]string{steady}, work...)
				if way[0] == "eBPF" {
					needEBPF(b)
				}
				if len(way) > 1 {
					argv = slices.Concat([]string{testbuild.Offcc(b)}, way[1:], []string{"-o", filepath.Join(b.TempDir(), "trace.html"), "--"}, argv)
				}
				var means, medians float64
				for b.Loop() {
					cmd := command(b, argv...)
					cmd.Stderr = io.Discard
					output, err := cmd.Output()
					must(b, err)
					var mean, median float64
					_, err = fmt.Sscanf(string(output), "%f us per launch, median %f", &mean, &median)
					must(b, err)
					means, medians = means+mean, medians+median
				}
				b.ReportMetric(means/float64(b.N), "mean-us/launch")
				b.ReportMetric(medians/float64(b.N), "median-us/launch")
			})
		}
	}
}
