package codegen

import (
	"bytes"
	"strings"

	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
)

// RespellPaths writes each escaped quote of a .file directive as an octal
// escape. PTX has no escapes, so ptxas would end the string there.
var RespellPaths = pass.Pass{Name: "respell-paths", When: pass.Needs(workaround.QuoteInPath), Run: respellPaths}

func respellPaths(u *pass.Unit) error {
	// The parser can't help, since it reads strings as ptxas does.
	editFileLines(u, strings.NewReplacer(`\\`, `\\`, `\"`, `\042`).Replace)
	return nil
}

// StampFiles gives each .file directive a fixed time and size. Without them, or with zeros,
// ptxas looks the file up and records its own, so that a cubin would differ between checkouts.
var StampFiles = pass.Pass{Name: "stamp-files", Run: func(u *pass.Unit) error {
	editFileLines(u, func(line string) string {
		if directive, ends := strings.CutSuffix(line, "\"\n"); ends {
			return directive + "\", 1, 1\n"
		}
		return line
	})
	return nil
}}

func editFileLines(u *pass.Unit, edit func(line string) string) {
	if !bytes.Contains(u.Code, []byte(".file")) {
		return
	}
	var code []byte
	for line := range strings.Lines(string(u.Code)) {
		if strings.HasPrefix(strings.TrimSpace(line), ".file") {
			line = edit(line)
		}
		code = append(code, line...)
	}
	u.Code = code
}
