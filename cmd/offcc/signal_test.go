package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/offcc/offcc/internal/testing/testbuild"
)

// The device pass reads a header that is a pipe, so the test knows when that job
// has started, holds it there, and sees from its own end when the job is gone.
const blockedSource = `
#ifdef __AMDGCN__
#include "pipe.h"
#endif
void f(void) {
#pragma omp target
  ;
}`

func TestSignalsLeaveNothing(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			dir, temp, results := t.TempDir(), t.TempDir(), t.TempDir()
			pipe := filepath.Join(dir, "pipe.h")
			if err := errors.Join(syscall.Mkfifo(pipe, 0o600), os.WriteFile(filepath.Join(dir, "k.c"), []byte(blockedSource), 0o600)); err != nil {
				t.Fatal(err)
			}
			// A shell's background job ignores SIGINT, and offcc would inherit that.
			cmd := exec.Command("env", "--default-signal", testbuild.Offcc(t), "--offload-arch=gfx90a", "-MD", "-c", "k.c")
			cmd.Dir, cmd.Env = dir, append(append(os.Environ(), testbuild.Env(t)...), "TMPDIR="+temp, "OFFCC_CACHE="+results)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			var writer *os.File
			eventually(t, "the device pass starts", func() (ok bool) {
				var err error
				writer, err = os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
				return err == nil
			})
			if err := cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if err := cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != signal {
				t.Errorf("offcc ended with %v", err)
			}
			eventually(t, "the device pass ends", func() bool {
				_, err := writer.WriteString("\n")
				return errors.Is(err, syscall.EPIPE)
			})
			if err := writer.Close(); err != nil {
				t.Error(err)
			}
			if entries, _ := os.ReadDir(dir); len(entries) != 2 {
				t.Errorf("the folder holds %v", entries)
			}
			if entries, _ := filepath.Glob(filepath.Join(results, "??", "*")); len(entries) > 0 {
				t.Errorf("the cache holds %v", entries)
			}
			// After kill -9, a later run removes the temporary folder.
			if entries, _ := os.ReadDir(temp); len(entries) > 0 && signal != syscall.SIGKILL {
				t.Errorf("TMPDIR holds %v", entries)
			}
		})
	}
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}
