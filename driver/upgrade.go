package driver

import (
	"os"
	"slices"

	"github.com/offcc/offcc/debug/upgrade"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/internal/ir/llvm"
	"github.com/offcc/offcc/internal/system/files"
)

// An upgradeTask writes old IR as text that clang reads.
type upgradeTask struct {
	Input, Output string
	// Name is what errors call the input.
	Name string
}

func (t *upgradeTask) run() error {
	old, err := os.ReadFile(t.Input)
	if err != nil {
		return err
	}
	text, err := upgrade.IR(old, t.Name, llvm.Reprint)
	if err != nil {
		return err
	}
	return os.WriteFile(t.Output, []byte(text), 0o666)
}

// mayHaveOldIR counts streams, which can't be looked at twice.
func (b *build) mayHaveOldIR() bool {
	return slices.ContainsFunc(b.opts.Inputs, func(in *options.Input) bool {
		return in.Language == options.IR && (in.Path == "-" || files.IsSpecial(in.Path) || isOldIR(in.Path))
	})
}

func isOldIR(path string) bool {
	// The compiler reports a file that can't be read.
	text, _ := os.ReadFile(path)
	return upgrade.Needed(text)
}
