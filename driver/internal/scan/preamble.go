package scan

import (
	"bytes"
	"path/filepath"
)

// Preamble gives the start of a source, up to the end of the last #include <name>
// that has only comments and its like before it. It gives nil unless one of the
// names has no extension, as in C++'s library, or ends in .hpp: C's headers are quick to read.
func Preamble(source []byte) []byte {
	end, heavy := 0, false
	for rest := source; ; {
		rest = bytes.TrimLeft(rest, " \t\r\n")
		ending := "\n"
		if comment, ok := bytes.CutPrefix(rest, []byte("/*")); ok {
			rest, ending = comment, "*/"
		}
		text, after, ended := bytes.Cut(rest, []byte(ending))
		if rest = after; !ended || hidesLines(text) {
			break
		}
		if ending == "*/" || bytes.HasPrefix(text, []byte("//")) {
			continue
		}
		name := angledName(text)
		if name == "" {
			break
		}
		end, heavy = len(source)-len(rest), heavy || filepath.Ext(name) == "" || filepath.Ext(name) == ".hpp"
	}
	if !heavy {
		return nil
	}
	return source[:end]
}

// hidesLines says that text has a backslash or its trigraph, which may join lines, or a lone carriage return, which ends one.
func hidesLines(text []byte) bool {
	lines := bytes.ReplaceAll(bytes.TrimSuffix(text, []byte("\r")), []byte("\r\n"), nil)
	return bytes.ContainsAny(lines, "\\\r") || bytes.Contains(lines, []byte("??/"))
}

// angledName gives the name in a line that has #include <name>, and at most a comment after it.
func angledName(line []byte) string {
	name := includedName(line)
	before, after, found := bytes.Cut(line, []byte("<"+name+">"))
	if after = bytes.TrimSpace(after); !found || bytes.ContainsAny(before, `"<(`) || len(after) > 0 && !bytes.HasPrefix(after, []byte("//")) {
		return ""
	}
	return name
}
