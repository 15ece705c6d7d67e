package dwarf

import (
	"strings"
	"testing"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/device/internal/debuginfo"
	"github.com/offcc/offcc/internal/format/ptx"
)

func TestLocationLists(t *testing.T) {
	const start, bounds, end = "\nlist:", "\n.b64 a\n.b64 b", "\n.b64 0\n.b64 0"
	for _, c := range []struct{ name, body, want string }{
		{"a register stays", bounds + "\n.b8 2\n.b8 0\n.b8 144\n.b8 5", bounds + "\n.b8 2,0,144,5"},
		{"a constant becomes a value", bounds + "\n.b8 1,0,55", bounds + "\n.b8 2,0,55,159"},
		{"a load has no known space", bounds + "\n.b8 2,0,55,6", ""},
		{"an unknown operation", bounds + "\n.b8 1,0,1", ""},
		{"a range without labels", "\n.b64 1\n.b64 2\n.b8 1,0,55", "error: there is no range between two labels at offset 0"},
		{"a length past the end", bounds + "\n.b8 99,0,55", "error: there is no range between two labels at offset 0"},
		{"a symbol in a location", bounds + "\n.b8 9,0,3\n.b64 x", "error: a label or a symbol lies within a range"},
	} {
		outline, err := ptx.ParseOutline([]byte(".section .debug_loc {" + start + c.body + end + "\n}"))
		if err != nil {
			t.Fatal(err)
		}
		got, err := editLists(outline.Sections[0], func(e expr.Expression) expr.Expression { return debuginfo.MapPieces(e, repairListed) })
		if message, fails := strings.CutPrefix(c.want, "error: "); fails {
			if err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("%s: got %q, %v; want %s", c.name, got, err, c.want)
			}
		} else if string(got) != start+c.want+end || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, start+c.want+end)
		}
	}
}
