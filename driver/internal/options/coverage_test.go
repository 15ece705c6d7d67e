package options

import (
	"strings"
	"testing"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/internal/format/offload"
)

func TestProbes(t *testing.T) {
	const guards, fuzzer = offload.ProbeEdge | offload.TracePCGuard, offload.ProbeEdge | fuzzerProbes | offload.NearMisses
	gpu := device.Target{Vendor: "amdgcn", Arch: "gfx90a"}
	for _, c := range []struct {
		flags    string
		want     offload.Probes
		hostOnly string
	}{
		{"-fsanitize=address", 0, ""},
		{"-fsanitize-coverage=trace-pc-guard", guards, ""},
		{"-fsanitize-coverage=edge", guards, ""},
		{"-fsanitize-coverage=trace-cmp", 0, ""},
		{"-fsanitize-coverage=func,trace-loads", offload.ProbeFunc | offload.TraceLoads, ""},
		{"-fsanitize=address,fuzzer-no-link", fuzzer, ""},
		{"-fno-sanitize-coverage=trace-cmp -fsanitize=fuzzer", fuzzer &^ (offload.TraceCmp | offload.NearMisses), ""},
		{"-fsanitize=fuzzer -fno-sanitize=all", 0, ""},
		{"-Xarch_host -fsanitize=fuzzer", 0, ""},
		{"-fsanitize=fuzzer -Xarch_gfx90a -fno-sanitize=fuzzer", 0, ""},
		{"-fsanitize=fuzzer -Xarch_sm_90 -fno-sanitize=fuzzer", fuzzer, ""},
		{"-fsanitize-coverage=trace-pc-guard,trace-gep", guards, "-fsanitize-coverage=trace-gep"},
		{"-fsanitize=fuzzer -fsanitize-coverage-allowlist=f", fuzzer, "-fsanitize-coverage-allowlist"},
		{"--offload-coverage", offload.CountLines, ""},
	} {
		o := parse(t, c.flags+" a.c")
		if got, hostOnly := o.Probes(gpu); got != c.want || strings.Join(hostOnly, " ") != c.hostOnly {
			t.Errorf("%s: got %#x %q, want %#x %q", c.flags, got, hostOnly, c.want, c.hostOnly)
		}
		if flags := strings.Join(o.ForDevice(gpu), " "); strings.Contains(flags, "sanitize") {
			t.Errorf("%s: a device pass gets %s", c.flags, flags)
		}
	}
}
