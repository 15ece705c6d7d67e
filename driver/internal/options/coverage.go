package options

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/internal/format/offload"
)

// probeNames are the values of -fsanitize-coverage= that a device has. It prunes no point.
var probeNames = map[string]offload.Probes{
	"func": offload.ProbeFunc, "bb": offload.ProbeBB, "edge": offload.ProbeEdge, "no-prune": 0,
	"trace-pc": offload.TracePC, "trace-pc-guard": offload.TracePCGuard,
	"inline-8bit-counters": offload.Inline8BitCounters, "inline-bool-flag": offload.InlineBoolFlag,
	"pc-table": offload.PCTable, "control-flow": offload.ControlFlow,
	"trace-cmp": offload.TraceCmp, "trace-loads": offload.TraceLoads, "trace-stores": offload.TraceStores,
}

const (
	fuzzerProbes = offload.Inline8BitCounters | offload.PCTable | offload.TraceCmp
	// pointProbes are the ways to report a point.
	pointProbes = offload.TracePC | offload.TracePCGuard | offload.Inline8BitCounters | offload.InlineBoolFlag
)

func isFuzzer(sanitizer string) bool { return sanitizer == "fuzzer" || sanitizer == "fuzzer-no-link" }

// choosesProbes recognises a flag that the device link acts on, and a device pass would refuse.
func choosesProbes(word string) bool {
	name, list, _ := strings.Cut(word, "=")
	return name == "-fsanitize-coverage" || name == "-fno-sanitize-coverage" || (name == "-fsanitize" || name == "-fno-sanitize") && isFuzzer(list)
}

func (o *Options) countLines(value) {
	o.CountLines = true
	// It goes first, so that the user's own -g wins.
	o.Args = slices.Insert(o.Args, 0, Arg{Words: []string{"-gline-tables-only"}, jobs: allJobs})
}

// Probes gives a target's instrumentation by clang's rules for the host, and
// lists the flags that were meant for the device too but reach only the host.
func (o *Options) Probes(target device.Target) (probes offload.Probes, hostOnly []string) {
	var added, removed offload.Probes
	var fuzzes bool
	var lists []string
	for _, arg := range o.Args {
		if arg.jobs&deviceProbes == 0 || !inScope(arg.scope, target) {
			continue
		}
		flag, list, _ := strings.Cut(arg.Words[0], "=")
		for name := range strings.SplitSeq(list, ",") {
			probe, known := probeNames[name]
			switch flag {
			case "-fsanitize":
				fuzzes = fuzzes || isFuzzer(name)
			case "-fno-sanitize":
				fuzzes = fuzzes && !isFuzzer(name) && name != "all"
			case "-fsanitize-coverage":
				if added, removed = added|probe, removed&^probe; !known {
					hostOnly = append(hostOnly, flag+"="+name)
				}
			case "-fno-sanitize-coverage":
				removed |= probe
				hostOnly = slices.DeleteFunc(hostOnly, func(given string) bool { return given == "-fsanitize-coverage="+name })
			default:
				lists = append(lists, flag)
			}
		}
	}
	if fuzzes {
		added |= fuzzerProbes
	}
	switch probes = added &^ removed; {
	case probes&offload.ProbeLevels != 0:
	case probes&(pointProbes|offload.ControlFlow) != 0:
		probes |= offload.ProbeEdge
	default:
		probes, lists = 0, nil
	}
	if probes != 0 && probes&(pointProbes|offload.TraceLoads|offload.TraceStores) == 0 {
		probes |= offload.TracePCGuard
	}
	if fuzzes && probes&fuzzerProbes == fuzzerProbes {
		probes |= offload.NearMisses
	}
	if o.CountLines {
		probes |= offload.CountLines
	}
	return probes, append(hostOnly, lists...)
}
