package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// memoryOf samples a command's peak memory in MB: the most that its processes
// have resident at one moment, added together. Watching slows a command, so these
// runs are never the timed ones.
func (b *bench) memoryOf(c command) sampler {
	// A look now and then can miss the peak of a short process. The kernel knows that of the
	// largest, but starts it at the parent's size, so the parent is GNU time, which is small.
	report := b.path("largest-process")
	c.argv = append([]string{b.peers.path("usr/bin/time"), "-f", "largest %M", "-o", report}, c.argv...)
	return func() ([]float64, error) {
		var peak int64
		if _, err := c.watch(func(pid int) {
			peak = max(peak, residentBelow(strconv.Itoa(pid)))
			time.Sleep(time.Millisecond)
		}); err != nil {
			return nil, err
		}
		text, err := os.ReadFile(report)
		if err != nil {
			return nil, err
		}
		largest, err := labelled(string(text), "largest")
		return []float64{max(float64(peak), largest*1024) / 1e6}, err
	}
}

// residentBelow adds up the resident bytes of a process's descendants.
func residentBelow(ancestor string) (total int64) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	processes := map[string]process{}
	for _, path := range paths {
		// A process that has just ended has no memory.
		text, _ := os.ReadFile(path)
		if p, err := parseStat(string(text)); err == nil {
			processes[filepath.Base(filepath.Dir(path))] = p
		}
	}
	for _, p := range processes {
		parent := p.parent
		for range processes {
			if parent == ancestor || parent == "" {
				break
			}
			parent = processes[parent].parent
		}
		if parent == ancestor && !p.borrowsMemory {
			total += p.pages * int64(os.Getpagesize())
		}
	}
	return total
}

type process struct {
	parent string
	pages  int64
	// borrowsMemory holds between fork and exec, when its pages are still its parent's.
	borrowsMemory bool
}

// parseStat reads /proc/PID/stat, whose fields proc_pid_stat(5) numbers from 1.
func parseStat(text string) (p process, err error) {
	const firstAfterName, parentField, flagsField, residentField = 3, 4, 9, 24
	const forkedWithoutExec = 0x40
	fields := strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
	if len(fields) <= residentField-firstAfterName {
		return p, fmt.Errorf("%q is not a process's status", text)
	}
	flags, err := strconv.ParseUint(fields[flagsField-firstAfterName], 10, 64)
	if err != nil {
		return p, err
	}
	p = process{parent: fields[parentField-firstAfterName], borrowsMemory: flags&forkedWithoutExec != 0}
	p.pages, err = strconv.ParseInt(fields[residentField-firstAfterName], 10, 64)
	return p, err
}
