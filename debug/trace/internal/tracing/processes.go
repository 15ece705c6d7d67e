package tracing

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/offcc/offcc/internal/system/procmaps"
	"github.com/offcc/offcc/internal/wire/toolwire"
)

func checkProcess(process int) error {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process))
	if err != nil {
		return fmt.Errorf("there is no process %d", process)
	}
	_, rest, _ := strings.Cut(string(status), "\nTgid:\t")
	if group, _, _ := strings.Cut(rest, "\n"); group != strconv.Itoa(process) {
		return fmt.Errorf("%d is a thread of process %s: give that number", process, group)
	}
	return nil
}

// parentOf gives zero for a process that has gone.
func parentOf(process int) (parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", process))
	// The name, in brackets, may hold anything.
	var state string
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return parent
}

func allProcesses() (processes []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if process, err := strconv.Atoi(entry.Name()); err == nil {
			processes = append(processes, process)
		}
	}
	return processes
}

// descendants starts with the root itself.
func descendants(root int) []int {
	children := map[int][]int{}
	for _, process := range allProcesses() {
		if parent := parentOf(process); process != root {
			children[parent] = append(children[parent], process)
		}
	}
	tree := []int{root}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i]]...)
	}
	return tree
}

func descendsFrom(process, root int) bool {
	const maxDepth = 1000
	for depth := 0; process > 0 && process != root && depth < maxDepth; depth++ {
		process = parentOf(process)
	}
	return process == root
}

func (s *Session) nameProcess(process int) {
	if name, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", process)); err == nil {
		s.Report.NameProcess(uint32(process), strings.TrimSuffix(string(name), "\n"))
	}
}

// holdCode keeps a process's files for their lines: they may be removed or rebuilt before its events are read.
func (s *Session) holdCode(process int) {
	code, _ := procmaps.Read(strconv.Itoa(process))
	for _, m := range code {
		if !isAnonymous(m.Path) {
			s.lines.Hold(&m, pathOf(process, &m))
		}
	}
}

// mark leaves the tracer's ID where a process, and all that it starts, will find it.
func (s *Session) mark(process int) error {
	var limit unix.Rlimit
	if err := unix.Prlimit(process, toolwire.Limit, nil, &limit); err != nil {
		return err
	}
	if process == s.root && !toolwire.ID(limit.Cur).Valid() {
		s.unmarked = limit.Cur
	}
	limit.Cur = uint64(s.listener.ID)
	return unix.Prlimit(process, toolwire.Limit, &limit, nil)
}

// unmarkAll looks beyond the tree, for the orphans that have left it. A mark that
// stays, as when the tracer is killed, costs a program one refused connection.
func (s *Session) unmarkAll() {
	for _, process := range allProcesses() {
		var limit unix.Rlimit
		if unix.Prlimit(process, toolwire.Limit, nil, &limit) == nil && limit.Cur == uint64(s.listener.ID) {
			limit.Cur = min(s.unmarked, limit.Max)
			_ = unix.Prlimit(process, toolwire.Limit, &limit, nil)
		}
	}
}
