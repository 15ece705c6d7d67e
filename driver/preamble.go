package driver

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/offcc/offcc/driver/internal/depfile"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/driver/internal/scan"
)

// A device pass needs the host's list of regions from its first line on, so it
// can't run beside the host pass. But in C++ most of its time goes on the headers
// at the top of the source, and precompiling those needs no such list:
//
//	host front end -------+- the rest of the device pass
//	device's preamble ----+
//
// That takes a third more work, so it is done only where the other cores have none.

// A preamble is the #include lines that start a source, precompiled for a device pass.
type preamble struct {
	*devicePass
	text                      []byte
	header, precompiled, list string
	job                       *plan.Job
	// usable is set once the headers are known to have no OpenMP, and nothing to warn of.
	usable bool
}

// wantsPreamble goes by the command line and not by the machine, so that a build is the same everywhere.
func (u *unit) wantsPreamble() bool {
	o := u.opts
	sources := slices.DeleteFunc(slices.Clone(o.Inputs), func(in *options.Input) bool { return in.Language == options.LinkerInput })
	if o.Phase != options.Link || len(sources) != 1 || len(u.deviceTargets()) != 1 || !u.input.IsCXX() || u.source != u.input.Path {
		return false
	}
	// Debug information would lose the headers' using-declarations, and the rest change what is read, or list it.
	conflicts := func(flag string) bool {
		return strings.HasPrefix(flag, "-g") && flag != "-g0" || strings.HasPrefix(flag, "--debug") ||
			strings.Contains(flag, "-include") || strings.Contains(flag, "-imacros") || strings.HasPrefix(flag, "-finput-charset") || flag == "-H"
	}
	return o.SaveTemps == "" && !o.SideOutputs && !o.Uncacheable && !slices.ContainsFunc(o.ForDevice(u.Targets[0]), conflicts)
}

// planPreamble gives nil if the pass is better off without one.
func (p *devicePass) planPreamble(lookup *plan.Job) *preamble {
	if !p.wantsPreamble() {
		return nil
	}
	source, _ := os.ReadFile(p.source)
	pre := &preamble{devicePass: p, text: scan.Preamble(source)}
	if pre.text == nil {
		return nil
	}
	pre.header, pre.precompiled, pre.list = p.temporary("-preamble.h"), p.temporary("-preamble.pch"), p.temporary("-preamble.d")
	write := &plan.Job{Do: func(context.Context) error { return os.WriteFile(pre.header, pre.text, 0o666) }}
	silent := true
	precompile := &plan.Job{Needs: []*plan.Job{p.query.job}, Then: func(context.Context) ([]*plan.Job, error) {
		argv, err := p.argv()
		if err != nil {
			return nil, err
		}
		argv, _ = cutValue(argv, hostIRFlag)
		argv[slices.Index(argv, "-emit-llvm-bc")] = "-emit-pch"
		setValue(argv, "-o", pre.precompiled)
		setValue(argv, "-dependency-file", pre.list)
		// The command ends with -x, the language and the source.
		argv = append(argv[:len(argv)-2], "c++-header", pre.header)
		return []*plan.Job{{Name: fmt.Sprintf("the preamble of %s for %s", p.input.Path, p.target), Needs: []*plan.Job{write}, Command: &plan.Command{
			Argv: argv, ResponseFile: true, Unlisted: true,
			Report:   func(diagnostics []byte) { silent = len(diagnostics) == 0 },
			Tolerate: func([]byte) bool { silent = false; return true },
		}}}, nil
	}}
	pre.job = &plan.Job{Needs: []*plan.Job{lookup}, When: p.onMiss(), Then: func(context.Context) ([]*plan.Job, error) {
		return []*plan.Job{{Needs: []*plan.Job{precompile}, Do: func(context.Context) error {
			pre.usable = silent && pre.isPlain()
			return nil
		}}}, nil
	}}
	return pre
}

// isPlain says that the headers have no directive: clang would not look for regions in precompiled functions.
func (pre *preamble) isPlain() bool {
	rule, err := os.ReadFile(pre.list)
	// The preamble itself has only comments and #include lines.
	headers := slices.DeleteFunc(depfile.Parse(string(rule)), func(path string) bool { return path == pre.header || pre.isCompilers(path) })
	return err == nil && !pre.hintsOf(headers).OpenMP()
}

// resume runs the rest of the pass. If that fails, or the preamble is of no use,
// the whole pass runs, so that its verdict and its words are the usual ones.
func (pre *preamble) resume(whole *plan.Job) *plan.Job {
	source, _ := os.ReadFile(pre.source)
	if !pre.opts.PrintPlan && (!pre.usable || !bytes.HasPrefix(source, pre.text)) {
		return whole
	}
	failed := false
	command := *whole.Command
	const startsLine = 1
	command.Argv = slices.Insert(slices.Clone(command.Argv), 2, "-include-pch", pre.precompiled, fmt.Sprintf("-preamble-bytes=%d,%d", len(pre.text), startsLine))
	command.Tolerate = func([]byte) bool { failed = true; return true }
	pre.inputs.addList(pre.list, pre.header, pre.precompiled)
	whole.Needs = []*plan.Job{{Name: whole.Name, Command: &command}}
	whole.When = &plan.Condition{Text: "its preamble is of no use", Holds: func() bool { return failed }}
	return whole
}
