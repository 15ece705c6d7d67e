package driver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// WorkerFlag is the only argument of a worker process.
const WorkerFlag = "--offcc-worker"

// A task is what one worker does: a job of package device, or one of the driver's own.
type task struct {
	device.Job
	Upgrade  *upgradeTask `json:",omitempty"`
	Resident bool         `json:",omitempty"`
}

// greeting is the task that has a worker answer each of those that follow.
const greeting = `{"Resident":true}`

// worker is the command that does a task. Loading LLVM takes longer than the
// driver's own tasks do, so the process that does one stays for the next.
func (b *build) worker(t task, report func([]byte)) *plan.Command {
	t.LLVM, t.Passes = b.tools.Library, b.opts.Passes
	// A task is strings and numbers, which always encode.
	text, _ := json.Marshal(t)
	// Package device sets LLVM's options, which can't be undone.
	residence := &plan.Residence{Greeting: []byte(greeting), Last: t.Rename == nil && t.Extract == nil}
	return &plan.Command{Argv: []string{b.self, WorkerFlag}, Stdin: text, Report: report, Unlisted: true, Residence: residence}
}

// Work does the jobs that a worker process is given on its standard input, up to the first that fails.
func Work(job io.Reader, warnings io.Writer) error {
	// LLVM keeps state per thread, and recurses deeply on the thread's own stack.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for decoder, resident := json.NewDecoder(job), false; ; {
		var t task
		if err := decoder.Decode(&t); resident && errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s is for offcc's own use, and its input is not a job: %w", WorkerFlag, err)
		}
		if t.Resident {
			resident = true
			continue
		}
		if err := t.do(warnings); err != nil || !resident {
			return err
		}
		if _, err := io.WriteString(warnings, plan.Answered); err != nil {
			return err
		}
	}
}

func (t *task) do(warnings io.Writer) error {
	if t.Upgrade == nil {
		return device.Work(&t.Job, warnings)
	}
	if err := llvm.Open(t.LLVM); err != nil {
		return err
	}
	return t.Upgrade.run()
}
