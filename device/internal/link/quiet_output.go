package link

import (
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
)

// QuietenOutput spares a call of printf or its kin the wait for the host, where nothing uses the result.
// With a plain format it also spares the kernel the registers and stack that the rarer conversions take.
var QuietenOutput = pass.Pass{Name: "quieten-output", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	for _, name := range outputFunctions {
		fn := u.Module.Function(name)
		// A program's own definition has no twin.
		if fn == 0 || !fn.IsDeclaration() {
			continue
		}
		for _, call := range ir.CallsOf(fn) {
			if call.IsUsed() {
				continue
			}
			prefix := "__offcc_quiet_"
			if strings.Contains(name, "printf") && ir.HasPlainFormat(call) {
				prefix += "plain_"
			}
			call.SetCallee(u.Module.Declare(prefix+name, fn.ValueType()))
		}
	}
	return nil
}}

// outputFunctions are the twins of libc/stdio.c.
var outputFunctions = []string{"printf", "fprintf", "vprintf", "vfprintf", "__printf_chk", "__fprintf_chk", "__vprintf_chk", "__vfprintf_chk",
	"puts", "fputs", "fwrite", "fputc", "putc", "putchar", "fflush"}
