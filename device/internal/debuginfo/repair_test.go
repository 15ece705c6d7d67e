package debuginfo

import (
	"strings"
	"testing"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/internal/ir/irtext"
)

func TestSharedLocation(t *testing.T) {
	at := func(offset, firstBit, bits uint64) SharedPiece {
		return SharedPiece{Offset: offset, Fragment: irtext.Fragment{Offset: firstBit, Bits: bits}}
	}
	for _, c := range []struct {
		name   string
		pieces []SharedPiece
		want   string
	}{
		{"no place", nil, ""},
		{"whole", []SharedPiece{at(8, 0, 0)}, "lit8"},
		{"pieces with a gap", []SharedPiece{at(0, 64, 32), at(4, 0, 32)}, "lit4, piece 0x4, piece 0x4, lit0, piece 0x4"},
		{"two places for the whole", []SharedPiece{at(0, 0, 0), at(4, 0, 0)}, ""},
		{"pieces that overlap", []SharedPiece{at(0, 0, 64), at(8, 32, 32)}, ""},
	} {
		location := SharedLocation(c.pieces, func(p SharedPiece) expr.Expression { return expr.Expression{expr.Literal(p.Offset)} })
		if got := strings.ReplaceAll(location.String(), "DW_OP_", ""); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
