package driver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/driver/internal/depfile"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/system/files"
)

// No build writes over a file that it reads. What the command line names is checked before anything
// runs, since clang may do the whole build. The executor then checks the outputs of each action.

// checkOutputs sets inputs and suspects.
func (b *build) checkOutputs(ctx context.Context, x *plan.Executor, plain bool) error {
	o := b.opts
	inputs, outputs := slices.Clone(o.Reads), b.namedOutputs(plain)
	for _, in := range o.Inputs {
		if inputs = append(inputs, in.Path); in.Path == "-" {
			inputs = append(inputs, "/dev/stdin")
		}
	}
	if o.Phase == options.Link {
		read, written := b.linkerFiles()
		inputs, outputs = append(inputs, read...), append(outputs, written...)
	}
	b.inputs = files.NewInputs(inputs...)
	if err := b.inputs.Spare(outputs...); err != nil || o.PrintPlan {
		return err
	}
	if b.suspects = slices.DeleteFunc(outputs, isReplaceable); len(b.suspects) == 0 {
		return nil
	}
	_, err := x.Run(ctx, b.spareHeaders)
	return err
}

// namedOutputs gives the files that the flags ask for. plain adds those that clang keeps under -save-temps.
func (b *build) namedOutputs(plain bool) []string {
	o := b.opts
	outputs := append(slices.Clone(o.Writes), o.Output)
	if o.Phase == options.Link && !o.Probe {
		outputs = append(outputs, b.linkOutput())
	}
	for _, in := range o.Inputs {
		if in.Language == options.LinkerInput {
			continue
		}
		u := &unit{build: b, compile: &compile{Input: *in, Phase: o.Phase, EmitLLVM: o.EmitLLVM}}
		if o.Deps.Wanted {
			outputs = append(outputs, u.ruleFile())
		}
		if plain && o.Output == "" && (o.Phase == options.Compile || o.Phase == options.Assembly) {
			outputs = append(outputs, in.Stem()+u.compile.extension())
		}
		for _, extension := range []string{".i", ".ii", ".bc", ".s", ".o"} {
			if plain && o.SaveTemps != "" && extension != filepath.Ext(in.Path) {
				outputs = append(outputs, filepath.Join(b.keptFolder(), in.Stem()+extension))
			}
		}
	}
	return outputs
}

// linkerFiles gives the libraries and scripts that the user's flags lead the linker to, and the reports that they ask it for.
func (b *build) linkerFiles() (read, written []string) {
	words := linkerWords(b.opts.ForLink(func(in *options.Input) []string {
		if in.Language == options.LinkerInput {
			return []string{in.Path}
		}
		return nil
	}))
	for _, word := range words {
		if path, ok := strings.CutPrefix(word, "@"); ok {
			read = append(read, path)
		}
	}
	// The link itself reports a response file that can't be read.
	words, _ = options.Expand(words)
	for i, word := range words {
		name, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		switch strings.TrimPrefix(name, "-") {
		case "Map", "-Map", "dependency-file", "-dependency-file", "o", "-output":
			written = append(written, value)
		case "-script", "version-script", "-version-script", "dynamic-list", "-dynamic-list", "R", "-just-symbols", "retain-symbols-file", "-retain-symbols-file":
			read = append(read, value)
		}
	}
	for _, dir := range filepath.SplitList(os.Getenv("LIBRARY_PATH")) {
		words = append(words, "-L"+dir)
	}
	return slices.Concat(read, optionValues(words, "-T"), b.search().Files(words)), written
}

// isReplaceable says that there is no file at path, or one that a compiler has written. Any other may be a header.
func isReplaceable(path string) bool {
	if path == "-" || filepath.Ext(path) == ".d" || files.IsSpecial(path) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer files.Close(file)
	start, _ := io.ReadAll(io.LimitReader(file, 16))
	return len(start) == 0 || slices.ContainsFunc([]string{"\x7fELF", "BC\xc0\xde", "CPCH", "DIAG", "; ModuleID", "\t.file\t", "# 1 \"", `{ "directory"`},
		func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) })
}

// spareHeaders asks clang which headers the host's side of each source has.
func (b *build) spareHeaders(s *plan.Scope) error {
	for _, in := range b.opts.Inputs {
		preprocessed := []options.Language{options.CFamily, options.Header, options.HostOnly, options.OpenCL, options.Foreign}
		if !slices.Contains(preprocessed, in.Language) || in.Path == "-" || files.IsSpecial(in.Path) {
			continue
		}
		program, _, _ := b.compiler(in.Language)
		argv := slices.Concat([]string{program, "-Qunused-arguments"}, options.WithoutReports(b.opts.For(options.HostFrontEnd)), b.hostOffloadFlags(false),
			[]string{"-M", "-MG", "-w", "-x", cmp.Or(in.Type, "none"), in.Path})
		// The compile itself reports what is wrong with the source.
		rule, _ := s.Start(&plan.Action{Name: "the query for the headers of " + in.Path, Argv: argv, Query: true, ResponseFile: true}).Answer()
		if err := files.NewInputs(depfile.Parse(string(rule))...).Spare(b.suspects...); err != nil {
			return err
		}
	}
	return nil
}

// spareListed waits for all that a compile has read, which may be a device's header or a Fortran module, if an output is suspect.
func (u *unit) spareListed(s *plan.Scope) error {
	if len(u.suspects) == 0 {
		return nil
	}
	if err := s.Wait(u.compile.inputList()); errors.Is(err, plan.ErrFailed) {
		// Nothing is written for it, and the other sources go on.
		u.sparesSuspects = true
		return nil
	}
	listed, err := readInputList(u.compile.inputList())
	if err == nil {
		err = files.NewInputs(listed...).Spare(u.suspects...)
	}
	u.sparesSuspects = u.sparesSuspects || err != nil
	return err
}
