package die

import (
	"debug/dwarf"
	"encoding/hex"
	"strings"
	"testing"
)

// A unit of DWARF 2 with a base type, a variable of the type after it, and that type.
const (
	abbreviations = "011101 0000 022400 0b0b 0000 033400 4913 0000 00"
	header        = "0200 00000000 08"
	entries       = "01 0204 0313000000 0208 00"
	unit          = "12000000" + header + entries
)

func decode(t *testing.T, text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// The standard library's reader says whether references still reach their entries.
func TestReferencesFollowTheirTargets(t *testing.T) {
	info, table, err := Edit(Data{Bytes: decode(t, unit+unit)}, decode(t, abbreviations), func(tree *Tree) error {
		for _, u := range tree.Units {
			u.Root.Children[1].Set(dwarf.AttrLocation, Block1, Data{Bytes: []byte{1, 2, 3}})
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	data, err := dwarf.New(table, nil, nil, info.Bytes, nil, nil, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	variables := 0
	for r := data.Reader(); ; {
		e, err := r.Next()
		if err != nil {
			t.Fatal(err)
		} else if e == nil {
			break
		}
		if e.Tag == dwarf.TagVariable {
			variables++
			typeReader := data.Reader()
			typeReader.Seek(e.Val(dwarf.AttrType).(dwarf.Offset))
			if target, err := typeReader.Next(); err != nil || target.Val(dwarf.AttrByteSize) != int64(8) || len(e.Val(dwarf.AttrLocation).([]byte)) != 3 {
				t.Errorf("the variable %v has the type %v, %v", e, target, err)
			}
		}
	}
	if variables != 2 {
		t.Errorf("%d variables are left of 2", variables)
	}
}

func TestUnknownShapesAreErrors(t *testing.T) {
	keep := func(*Tree) error { return nil }
	growRoot := func(tree *Tree) error {
		tree.Units[0].Root.SetByte(dwarf.AttrLanguage, 1)
		return nil
	}
	for _, c := range []struct {
		info, abbreviations string
		edit                func(*Tree) error
		want                string
	}{
		{unit + "00", abbreviations, keep, "truncated"},
		{"ffffffff" + header + entries, abbreviations, keep, "truncated"},
		{strings.Replace(unit, "0313", "0312", 1), abbreviations, keep, "no entry starts at offset 0x12"},
		{strings.Replace(unit, "0208", "0908", 1), abbreviations, keep, "there is no abbreviation 9"},
		{unit, strings.Replace(abbreviations, "4913", "4911", 1), keep, "form 0x11 is not supported"},
		{unit, abbreviations, growRoot, "moved base types"},
	} {
		if _, _, err := Edit(Data{Bytes: decode(t, c.info)}, decode(t, c.abbreviations), c.edit); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
