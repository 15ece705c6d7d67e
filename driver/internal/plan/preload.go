package plan

import (
	"bytes"
	"context"
	"io"
	"os/exec"
	"slices"

	"github.com/offcc/offcc/internal/system/files"
)

// A preloaded process has been started before its job's needs are met, so that
// loading LLVM overlaps them. It waits, holding no slot, at an empty response file.
type preloaded struct {
	cmd    *exec.Cmd
	gate   io.Closer
	stderr bytes.Buffer
	used   bool
}

// preload gives nil where the command must wait its turn like any other.
func (r *Runner) preload(c *Command) *preloaded {
	const gate = "/proc/self/fd/0"
	if ArgvBytes(c.Argv) > MaxArgvBytes || !r.Slots.spare() || !files.Exists(gate) {
		return nil
	}
	p := &preloaded{cmd: exec.Command(c.Argv[0], slices.Concat(c.Argv[1:], []string{"@" + gate})...)}
	p.cmd.Stdout, p.cmd.Stderr = r.Stdout, &p.stderr
	var err error
	if p.gate, err = p.cmd.StdinPipe(); err != nil || r.start(p.cmd) != nil {
		return nil
	}
	return p
}

// proceed is spawn for a preloaded process.
func (r *Runner) proceed(ctx context.Context, p *preloaded, starting func()) (diagnostics []byte, err error) {
	release, err := r.Slots.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	starting()
	defer terminateWith(ctx, p.cmd)()
	p.used = true
	files.Close(p.gate)
	err = p.cmd.Wait()
	return p.stderr.Bytes(), err
}

// abandon ends the process if its job did not run.
func (p *preloaded) abandon() {
	if p != nil && !p.used {
		_ = p.cmd.Process.Kill()
		_ = p.cmd.Wait()
	}
}
