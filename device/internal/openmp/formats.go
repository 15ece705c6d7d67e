package openmp

import (
	"regexp"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

var countConversion = regexp.MustCompile(`%[-+ #'I0-9$*.hljztqLZ]*n`)

// mayStoreCount says whether a call of printf or its kin may have a %n in its format.
func mayStoreCount(call llvm.Value) bool {
	at := len(call.CallType().Params()) - 1
	switch name := call.CalleeName(); {
	case name == "__llvm_omp_vprintf":
		at = 0
	case strings.HasPrefix(strings.TrimLeft(name, "_"), "v"):
		at--
	}
	if at < 0 {
		return true
	}
	format := ir.Base(call.Args()[at])
	if format.Kind() != llvm.GlobalKind || format.IsDeclaration() || !format.IsReadOnly() {
		return true
	}
	text, isText := format.Initializer().Bytes()
	return !isText || countConversion.MatchString(text)
}
