package plan

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"

	"github.com/offcc/offcc/internal/system/files"
)

// Answered is what a resident process writes to standard error after each input
// that it has dealt with. It ends instead if the input makes it fail.
const Answered = "\x00answered\x00"

// A Residence lets one process serve several commands with the same Argv, one at
// a time, which spares all but the first its start-up.
type Residence struct {
	// Greeting goes before the first input, and asks the program for Answered.
	Greeting []byte
	// Last says that the command leaves the process unfit for another.
	Last bool
}

// A resident is a process that waits for input between commands, holding no slot.
type resident struct {
	cmd         *exec.Cmd
	input       io.WriteCloser
	diagnostics *os.File
}

// serve is spawn for a command that has a Residence. It gives the process that ran it.
func (r *Runner) serve(ctx context.Context, c *Command, starting func()) (cmd *exec.Cmd, diagnostics []byte, err error) {
	release, err := r.Slots.Acquire(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer release()
	starting()
	p, input := r.takeResident(c.Argv), c.Stdin
	if p == nil {
		if p, err = r.startResident(c.Argv); err != nil {
			return nil, nil, err
		}
		input = slices.Concat(c.Residence.Greeting, input)
	}
	defer terminateWith(ctx, p.cmd)()
	// A process that has died says why when it is waited for.
	_, _ = p.input.Write(input)
	for buffer := make([]byte, 4096); ; {
		n, err := p.diagnostics.Read(buffer)
		diagnostics = append(diagnostics, buffer[:n]...)
		if text, ok := bytes.CutSuffix(diagnostics, []byte(Answered)); ok {
			r.keepResident(p, c.Residence.Last)
			return p.cmd, text, nil
		}
		if err != nil {
			return p.cmd, diagnostics, p.end()
		}
	}
}

func (r *Runner) startResident(argv []string) (*resident, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer files.Close(write)
	p := &resident{cmd: exec.Command(argv[0], argv[1:]...), diagnostics: read}
	p.cmd.Stderr = write
	if p.input, err = p.cmd.StdinPipe(); err == nil {
		err = r.start(p.cmd)
	}
	if err != nil {
		files.Close(read)
		return nil, err
	}
	return p, nil
}

func (r *Runner) takeResident(argv []string) *resident {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.idle, func(p *resident) bool { return slices.Equal(p.cmd.Args, argv) })
	if i < 0 {
		return nil
	}
	p := r.idle[i]
	r.idle = slices.Delete(r.idle, i, i+1)
	return p
}

func (r *Runner) keepResident(p *resident, last bool) {
	if last {
		// Its work is written, so the next job need not wait while its memory is freed.
		r.ending.Go(func() { _ = p.end() })
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, p)
}

// Dismiss ends the resident processes that are idle. A later command starts another.
func (r *Runner) Dismiss() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.idle {
		r.ending.Go(func() { _ = p.end() })
	}
	r.idle = nil
}

// finish leaves no process behind.
func (r *Runner) finish() {
	r.Dismiss()
	r.ending.Wait()
}

func (p *resident) end() error {
	files.Close(p.input)
	defer files.Close(p.diagnostics)
	return p.cmd.Wait()
}
