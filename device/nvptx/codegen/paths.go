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
	if !bytes.Contains(u.Code, []byte(`\"`)) {
		return nil
	}
	// The parser can't help, since it reads strings as ptxas does.
	respell := strings.NewReplacer(`\\`, `\\`, `\"`, `\042`)
	var code []byte
	for line := range strings.Lines(string(u.Code)) {
		if strings.HasPrefix(strings.TrimSpace(line), ".file") {
			line = respell.Replace(line)
		}
		code = append(code, line...)
	}
	u.Code = code
	return nil
}
