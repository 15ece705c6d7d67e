// Package upgrade brings old LLVM IR up to date: the dialect of LLVM 2.5 with its
// debug descriptors, spellings that LLVM has dropped since, and the address-space
// numbers of old AMDGPU debug information. docs/old-ir.md has the details.
//
// Upgrading the result again changes nothing. The package has no state, and is as
// safe for concurrent use as the Printer that it is given.
package upgrade

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/offcc/offcc/device/amdgpu/renumber"
	"github.com/offcc/offcc/internal/ir/irtext"
	"github.com/offcc/offcc/internal/ir/upgrade/llvm25"
	"github.com/offcc/offcc/internal/ir/upgrade/respell"
)

// A Printer has today's LLVM read, verify and print a module, as opt -S does. An
// error of the parser starts with the name, the line and the column, between colons.
type Printer func(ir []byte, name string) (string, error)

// Needed says whether ir is text that today's LLVM would refuse or misread for its age.
func Needed(ir []byte) bool {
	if isBitcode(ir) {
		return false
	}
	text := withoutMark(ir)
	if _, err := llvm25.Parse(text); !errors.Is(err, llvm25.ErrOtherDialect) {
		return true
	}
	// The numbers changed after the calls had given way to debug records.
	return renumber.Applies(text) && strings.Contains(text, "@llvm.dbg.") || respell.Text(text) != text
}

// IR gives today's text for text or bitcode of any age. Errors start with name,
// and the line of ir where there is one. Their further lines may start with "note: ".
func IR(ir []byte, name string, printer Printer) (string, error) {
	in := &input{name: name, printer: printer}
	var printed string
	var err error
	if isBitcode(ir) {
		printed, err = printer(ir, name)
	} else {
		in.text = withoutMark(ir)
		printed, err = in.read()
	}
	if err != nil || !renumber.Applies(printed) {
		return withoutIdentifier(printed), err
	}
	if printed, err = renumber.Text(printed, in.text); err == nil {
		printed, err = printer([]byte(printed), name)
	}
	if err != nil {
		return "", fmt.Errorf("internal error: renumbering the address spaces of %s: %w", name, err)
	}
	return withoutIdentifier(printed), nil
}

func isBitcode(ir []byte) bool {
	return bytes.HasPrefix(ir, []byte("BC\xc0\xde")) || bytes.HasPrefix(ir, []byte("\xde\xc0\x17\x0b"))
}

func withoutMark(ir []byte) string { return strings.TrimPrefix(string(ir), "\ufeff") }

// withoutIdentifier drops the comment that names the input, which would change with each upgrade.
func withoutIdentifier(printed string) string {
	if strings.HasPrefix(printed, "; ModuleID") {
		_, printed, _ = strings.Cut(printed, "\n")
	}
	return printed
}

type input struct {
	name, text string
	printer    Printer
}

func (in *input) read() (string, error) {
	old, err := llvm25.Parse(in.text)
	text := in.text
	if err == nil {
		text, err = old.Translate()
	}
	if fault, ok := errors.AsType[*irtext.Error](err); ok {
		return "", in.errorAt(fault.Line, fault.Message)
	}
	text = respell.Text(text)
	printed, err := in.printer([]byte(text), in.name)
	if err == nil || text == in.text {
		return printed, err
	}
	// The column and the excerpt in LLVM's message are those of our text, not the user's.
	complaint := strings.TrimPrefix(err.Error(), in.name+":")
	var line, column int
	if _, failure := fmt.Sscanf(complaint, "%d:%d:", &line, &column); failure == nil {
		_, message, _ := strings.Cut(complaint, ": ")
		message, _, _ = strings.Cut(message, "\n")
		if line > strings.Count(in.text, "\n")+1 || strings.HasPrefix(lineOf(text, line), "!") && old != nil {
			line = taggedLine(lineOf(text, line))
		}
		return "", in.errorAt(line, message)
	}
	if old == nil {
		return "", err
	}
	return "", in.errorAt(in.rejectedLine(old), strings.TrimSpace(complaint))
}

// rejectedLine finds what the verifier complains of, which it only prints, or returns 0.
func (in *input) rejectedLine(old *llvm25.Module) int {
	tagged, err := old.TranslateTagged()
	if err == nil {
		_, err = in.printer([]byte(respell.Text(tagged)), in.name)
	}
	if err == nil {
		return 0
	}
	values := firstValues(err.Error())
	if last := strings.LastIndex(values, llvm25.LineTag); last >= 0 {
		return taggedLine(values[last:])
	}
	for s := irtext.NewScanner(values); !s.Done(); {
		if token := s.Next(); token.Kind == irtext.Global {
			return old.LineOf(token.Text)
		}
	}
	return 0
}

// firstValues gives the values of the verifier's first complaint. Each complaint
// is a sentence, then a line for each value concerned, with the one at fault last.
func firstValues(complaints string) (values string) {
	_, complaints, _ = strings.Cut(complaints, "\n")
	for line := range strings.Lines(complaints) {
		if values != "" && 'A' <= line[0] && line[0] <= 'Z' {
			break
		}
		values += line
	}
	return values
}

func taggedLine(text string) (line int) {
	_, rest, _ := strings.Cut(text, llvm25.LineTag)
	_, _ = fmt.Sscanf(rest, "%d", &line)
	return line
}

func lineOf(text string, number int) string {
	for line := range strings.Lines(text) {
		if number--; number == 0 {
			return line
		}
	}
	return ""
}

// errorAt shows the user's line under the first line of the message.
func (in *input) errorAt(line int, message string) error {
	if line == 0 {
		return fmt.Errorf("%s: %s", in.name, message)
	}
	const maxExcerpt = 160
	excerpt := strings.TrimSpace(lineOf(in.text, line))
	if len(excerpt) > maxExcerpt {
		excerpt = excerpt[:maxExcerpt] + "..."
	}
	excerpt = strings.Map(func(r rune) rune { return max(r, ' ') }, excerpt)
	message, note, _ := strings.Cut(message, "\nnote: ")
	message, _, _ = strings.Cut(message, "\n")
	if note != "" {
		note = "\nnote: " + note
	}
	return fmt.Errorf("%s:%d: %s\n  %s%s", in.name, line, message, excerpt, note)
}
