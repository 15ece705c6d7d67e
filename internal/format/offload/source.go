package offload

import (
	"path"
	"strings"
)

// A MapName is what a front end says of a mapped variable.
type MapName struct {
	// Expression is empty if the front end left it out.
	Expression string
	// Declared is "file:line:column". It may be set without an Expression: flang
	// gives the data behind a descriptor a position and no name.
	Declared string
}

// ParseMapName reads clang's ";expression;file;line;column;;", or flang's, which has the file first.
func ParseMapName(text string) (name MapName) {
	fields := strings.SplitN(text, ";", 6)
	if len(fields) < 2 {
		return name
	}
	if len(fields) == 6 {
		if isFortranFile(fields[1]) && (!strings.Contains(fields[2], ".") || strings.HasSuffix(fields[2], ")")) {
			fields[1], fields[2] = fields[2], fields[1]
		}
		if fields[3] != "0" {
			name.Declared = strings.Join(fields[2:5], ":")
		}
	}
	if fields[1] != "unknown" {
		name.Expression = fields[1]
	}
	return name
}

func isFortranFile(name string) bool {
	return strings.HasPrefix(strings.ToLower(path.Ext(name)), ".f")
}

// ParseIdent gives "file:line" for an ident_t's ";file;function;line;column;;", or
// "" if the front end left them out. flang names no file, so the function stands in.
func ParseIdent(text string) string {
	fields := strings.SplitN(text, ";", 5)
	switch {
	case len(fields) < 4 || fields[1] == "unknown" || fields[3] == "0":
		return ""
	case fields[1] == "FIRModule":
		return FortranName(fields[2]) + ":" + fields[3]
	}
	return fields[1] + ":" + fields[3]
}

// FortranName gives a procedure's name for flang's symbol, in which a capital letter
// leads each enclosing scope: _QMheatPstep is heat::step. Other names stay as they are.
func FortranName(symbol string) string {
	if symbol == "_QQmain" {
		return "main"
	}
	if !strings.HasPrefix(symbol, "_Q") || !strings.Contains(symbol, "P") {
		return symbol
	}
	return strings.Join(strings.FieldsFunc(symbol[len("_Q"):], func(r rune) bool { return 'A' <= r && r <= 'Z' }), "::")
}
