package omp

import (
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
)

func TestGeometry(t *testing.T) {
	info := &backend.Info{ComputeUnits: 10, ThreadsPerUnit: 2048}
	limits := backend.KernelLimits{MaxBlockThreads: 1024, WavefrontSize: 64}
	spmd, generic, serial := offload.Kernel{Mode: offload.SPMD}, offload.Kernel{Mode: offload.Generic}, offload.Kernel{Mode: offload.Serial}
	for _, c := range []struct {
		name        string
		kernel      offload.Kernel
		request     request
		grid, block uint32
	}{
		{"no loop fills the device", spmd, request{}, 80, 256},
		{"a nested loop gets a team for each iteration", offload.Kernel{Mode: offload.SPMD, Nested: true}, request{TripCount: 7}, 7, 128},
		{"num_threads in a callee sizes the team", offload.Kernel{Mode: offload.SPMD, Threads: 1024}, request{}, 20, 1024},
		{"the ICV bounds num_threads", offload.Kernel{Mode: offload.SPMD, Threads: 512, League: true},
			request{Threads: backend.Dim3{512}, DefaultThreads: 32, TeamThreads: 64}, 320, 64},
		{"but only in a teams construct", offload.Kernel{Mode: offload.SPMD, Threads: 512}, request{Threads: backend.Dim3{512}, TeamThreads: 64}, 40, 512},
		{"threads stand in for teams", offload.Kernel{Mode: offload.SPMD, Spread: offload.SpreadTeams}, request{TripCount: 257}, 2, 256},
		{"unless those are counted", offload.Kernel{Mode: offload.SPMD, Spread: offload.SpreadTeams}, request{TripCount: 257, DefaultTeams: 3}, 3, 1},
		{"a simd loop takes whole teams", offload.Kernel{Mode: offload.SPMD, Spread: offload.SpreadAlways},
			request{Teams: backend.Dim3{3}, Threads: backend.Dim3{1}}, 3, 256},
		{"a short loop", spmd, request{TripCount: 257}, 2, 256},
		{"a huge loop is capped", spmd, request{TripCount: 1<<64 - 1}, 320, 256},
		{"a plain loop gets a team for each chunk", offload.Kernel{Mode: offload.SPMD, Turns: 1}, request{TripCount: 1<<20 + 1}, 4097, 256},
		{"a collapsed loop gets longer teams", offload.Kernel{Mode: offload.SPMD, Turns: 16}, request{TripCount: 1 << 24}, 4096, 256},
		{"but enough to fill the device", offload.Kernel{Mode: offload.SPMD, Turns: 16}, request{TripCount: 1 << 16}, 256, 256},
		{"the stride fits a counter", offload.Kernel{Mode: offload.SPMD, Turns: 1}, request{TripCount: 1<<64 - 1}, 1 << 22, 256},
		{"generic teams take an iteration each", generic, request{TripCount: 7}, 7, 128 + 64},
		{"the main wavefront needs room", generic, request{Teams: backend.Dim3{1}, Threads: backend.Dim3{5000}}, 1, 1024},
		{"one generic thread", generic, request{Teams: backend.Dim3{1}, Threads: backend.Dim3{1}}, 1, 65},
		{"serial", serial, request{Threads: backend.Dim3{99}}, 320, 1},
		{"clauses beat the environment", spmd, request{Teams: backend.Dim3{3}, Threads: backend.Dim3{40}, DefaultTeams: 9, DefaultThreads: 9}, 3, 40},
		{"the environment beats the trip count", spmd, request{DefaultTeams: 9, DefaultThreads: 7, TripCount: 1e6}, 9, 7},
		{"OMP_THREAD_LIMIT bounds clauses", spmd, request{Teams: backend.Dim3{1}, Threads: backend.Dim3{40}, ThreadLimit: 8}, 1, 8},
		{"the kernel bounds all", offload.Kernel{Mode: offload.SPMD, MaxThreads: 32}, request{TripCount: 64}, 2, 32},
	} {
		grid, block := c.request.geometry(&c.kernel, limits, info)
		if grid != (backend.Dim3{c.grid, 1, 1}) || block != (backend.Dim3{c.block, 1, 1}) {
			t.Errorf("%s: got %v blocks of %v, want %d of %d", c.name, grid, block, c.grid, c.block)
		}
	}
}
