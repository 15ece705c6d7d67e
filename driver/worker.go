package driver

import (
	"encoding/json"
	"fmt"
	"io"
	"runtime"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// WorkerFlag is the only argument of a worker process.
const WorkerFlag = "--offcc-worker"

// A task is what one worker does: a job of package device, or an upgrade of old IR.
type task struct {
	device.Job
	Upgrade *upgradeTask `json:",omitempty"`
}

// A worker says how to start a worker process.
type worker struct {
	// Program is offcc itself, and LLVM the library that it loads.
	Program, LLVM string
	Passes        device.PassOptions
}

// dumpingTo names the files that passes are dumped to, if any are.
func (w worker) dumpingTo(stem string) worker {
	if len(w.Passes.DumpAfter) > 0 {
		w.Passes.DumpStem = stem
	}
	return w
}

// action does a task that reads inputs and writes outputs.
func (w worker) action(name string, t task, inputs []string, outputs ...string) *plan.Action {
	t.LLVM, t.Passes = w.LLVM, w.Passes
	// A task is strings and numbers, which always encode.
	text, _ := json.Marshal(t)
	return &plan.Action{Name: name, Argv: []string{w.Program, WorkerFlag}, Stdin: text, Inputs: inputs, Outputs: outputs, Closed: true, SideEffects: t.Passes.DumpStem != ""}
}

// Work does the job that a worker process is given on its standard input.
func Work(job io.Reader, warnings io.Writer) error {
	var t task
	if err := json.NewDecoder(job).Decode(&t); err != nil {
		return fmt.Errorf("%s is for offcc's own use, and its input is not a job: %w", WorkerFlag, err)
	}
	if t.Upgrade == nil {
		return device.Work(&t.Job, warnings)
	}
	// LLVM keeps state per thread, and recurses deeply on the thread's own stack.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := llvm.Open(t.LLVM); err != nil {
		return err
	}
	return t.Upgrade.run()
}
