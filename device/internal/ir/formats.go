package ir

import (
	"regexp"
	"strings"

	"github.com/offcc/offcc/internal/ir/llvm"
)

// These may also match text that follows "%%", which errs the safe way.
var (
	countConversion = regexp.MustCompile(`%[-+ #'I0-9$*.hljztqLZ]*n`)
	rareConversion  = regexp.MustCompile(`%[-+ #'I0-9*.hljztqZ]*([$nLS]|[hljztqZ]s)`)
)

// MayStoreCount says whether a call of printf or its kin may have a %n in its format.
func MayStoreCount(call llvm.Value) bool { return formatMayMatch(call, countConversion) }

// HasPlainFormat says whether such a call is sure to have no %n, position, wide string or long double.
func HasPlainFormat(call llvm.Value) bool { return !formatMayMatch(call, rareConversion) }

func formatMayMatch(call llvm.Value, conversion *regexp.Regexp) bool {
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
	format := Base(call.Args()[at])
	if format.Kind() != llvm.GlobalKind || format.IsDeclaration() || !format.IsReadOnly() {
		return true
	}
	text, isText := format.Initializer().Bytes()
	return !isText || conversion.MatchString(text)
}
