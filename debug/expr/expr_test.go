package expr

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

func fromHex(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decodeHex(t testing.TB, text string) Expression {
	t.Helper()
	e, err := Decode(fromHex(t, text), Format{})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// testContext has register n hold n+0x100, and each byte of memory hold its
// address plus 16 times its space.
func testContext() *Context {
	constant := func(n uint64) func() (uint64, error) { return func() (uint64, error) { return n, nil } }
	c := &Context{
		Register: func(n uint64) ([]byte, error) { return []byte{byte(n), 1, 0, 0}, nil },
		Memory: func(space Space, addr uint64, buffer []byte) error {
			for i := range buffer {
				buffer[i] = byte(addr) + byte(i) + 16*byte(space)
			}
			return nil
		},
		FrameBase: constant(1000), CallFrameAddress: constant(2000), ObjectAddress: constant(3000),
		Table:       func(i uint64) (uint64, error) { return 16 * i, nil },
		Relocate:    func(a uint64) (uint64, error) { return a + 0x10000, nil },
		ThreadLocal: func(a uint64) (uint64, error) { return a + 0x20000, nil },
		BaseType: func(offset uint64) (BaseType, error) {
			return BaseType{Encoding(offset >> 4), int(offset & 15)}, nil
		},
		Procedure: func(offset uint64, _ bool) (Expression, error) {
			if offset == 1 {
				return Expression{{Code: Dup}, {Code: Mul}}, nil
			}
			return Expression{{Code: Call2, A: offset}}, nil
		},
	}
	c.AtEntry = &Context{Register: func(uint64) ([]byte, error) { return []byte{77}, nil }}
	c.AtEntry.AtEntry = c
	return c
}

// Every operation, with operands at their edges, must read as LLVM reads it.
func TestAgreesWithLLVM(t *testing.T) {
	var cases []Expression
	for code := range 256 {
		op, f := Op{Code: Opcode(code)}, Opcode(code).form()
		// llvm-dwarfdump resolves or reformats the operands of these.
		if f.name == "" || f.a == branch || op.Code >= EntryValue || op.Code == Addr {
			continue
		}
		edge := func(o operand) uint64 {
			switch {
			case o == none || o == block:
				return 0
			case o == uleb:
				return math.MaxUint32 + 7
			case o == sleb:
				return 1 << 63
			case o.signed():
				return math.MaxUint64 << (8*Format{}.size(o) - 1)
			}
			return math.MaxUint64 >> (64 - 8*Format{}.size(o))
		}
		if op.A, op.B = edge(f.a), edge(f.b); f.a == block {
			op.Block = []byte{1, 0xfe}
		}
		cases = append(cases, Expression{op})
	}
	source := ".section .debug_abbrev\n.byte 1,0x11,1,0,0, 2,0x34,0,2,0x18,0,0, 0\n" +
		".section .debug_info\n.long 2f-1f\n1: .short 5\n.byte 1,8\n.long 0\n.byte 1\n"
	for _, e := range cases {
		data, err := e.Encode(Format{})
		if again, _ := Decode(data, Format{}); err != nil || !reflect.DeepEqual(again, e) {
			t.Errorf("%v came back as %v (%v)", e, again, err)
		}
		source += fmt.Sprintf(".byte 2,%d", len(data))
		for _, b := range data {
			source += fmt.Sprintf(",%d", b)
		}
		source += "\n"
	}
	dir := t.TempDir()
	input, object := filepath.Join(dir, "a.s"), filepath.Join(dir, "a.o")
	if err := os.WriteFile(input, []byte(source+".byte 0\n2:\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	// This target has no DWARF numbers for registers, so LLVM prints the numbers.
	testtool.Run(t, "", testtool.LLVM(t, "llvm-mc"), "-triple=msp430", "-filetype=obj", input, "-o", object)
	dump := testtool.Run(t, "", testtool.LLVM(t, "llvm-dwarfdump"), object)
	theirs := regexp.MustCompile(`DW_AT_location\s+\((.*)\)`).FindAllStringSubmatch(dump, -1)
	if len(theirs) != len(cases) {
		t.Fatalf("LLVM read %d of %d expressions:\n%s", len(theirs), len(cases), dump)
	}
	for i, e := range cases {
		got, want := e.String(), theirs[i][1]
		if n, named := e[0].Register(); named && n < 32 {
			got, _, _ = strings.Cut(got, " ")
			want, _, _ = strings.Cut(want, " ")
		}
		if got != want {
			t.Errorf("we print %q, and LLVM %q", got, want)
		}
	}
}

func TestValues(t *testing.T) {
	minus := func(n uint64) uint64 { return -n }
	for _, c := range []struct {
		name, code string
		want       uint64
	}{
		{"LEB128 of table 7.7", "10 b964", 12857},
		{"LEB128 of table 7.8", "11 ff7e", minus(129)},
		{"padded LEB128", "10 818080808080808080808000", 1},
		{"rot", "31 32 33 17 13 13", 3},
		{"pick", "37 32 33 1502", 7},
		{"over and minus", "37 32 14 1c", minus(5)},
		{"div is signed", "1179 32 1b", minus(3)},
		{"mod of generics is not", "117f 3a 1d", 5},
		{"the least number over -1", "0e0000000000000080 117f 1b", 1 << 63},
		{"shra", "1170 32 26", minus(4)},
		{"shr", "1170 083c 25", 15},
		{"shl past the width", "31 0840 24", 0},
		{"abs", "117b 19", 5},
		{"lt is signed", "117f 30 2d", 1},
		{"lt of unsigned types", "117f a824 30 a824 2d", 0},
		{"sum of 1 to 4 by a loop", "30 34 12 17 22 16 31 1c 12 28f6ff 13", 10},
		{"skip", "31 2f0100 1f", 1},
		{"deref_size", "33 9402", 0x0403},
		{"xderef_size", "35 33 9502", 0x5453},
		{"xderef", "31 30 18", 0x1716151413121110},
		{"breg", "727f", 0x101},
		{"bregx", "92 41 02", 0x143},
		{"fbreg", "9178", 992},
		{"addrx moves with the image", "a102", 0x10020},
		{"constx does not", "a202", 0x20},
		{"thread-local", "34 9b", 0x20004},
		{"call", "35 980100", 25},
		{"entry value of a register", "a30155", 77},
		{"sign extension", "08f0 a811 a818", minus(16)},
		{"typed arithmetic wraps", "08ff a821 32 22", 1},
		{"floats", "33 a838 32 a838 1b a834 a924", uint64(math.Float32bits(1.5))},
		{"const_type", "a4 34 04 0000c0bf a818", minus(1)},
		{"deref_type", "08ff a60111 a818", minus(1)},
	} {
		if got, err := decodeHex(t, c.code).Value(testContext()); got != c.want || err != nil {
			t.Errorf("%s: got %#x, %v; want %#x", c.name, got, err, c.want)
		}
	}
	narrow := &Context{Format: Format{AddressSize: 4}}
	if got, _ := decodeHex(t, "31 1c").Value(narrow, 0); got != math.MaxUint32 {
		t.Errorf("with addresses of 4 bytes, 0-1 is %#x", got)
	}
}

func TestLocations(t *testing.T) {
	c := testContext()
	c.FinalXderefNamesSpace = true
	for _, test := range []struct {
		name, code string
		want       Location
		bytes      string
	}{
		{"empty", "", Location{{}}, ""},
		{"private", "9108 35 16 18", Location{{Kind: InMemory, Space: 5, Address: 1008}}, "40 41"},
		{"through a pointer in private memory", "30 35 16 9501 33 16 18", Location{{Kind: InMemory, Space: 3, Address: 0x50}}, "80"},
		{"a loaded value", "30 35 16 18 9f", Location{{Kind: Implicit, Bytes: fromHex(t, "5051525354555657")}}, "50"},
		{"pieces", "53 9302 34 33 16 18 9301 9e0109 9301", Location{{Kind: InRegister, Register: 3, Bits: 16},
			{Kind: InMemory, Space: 3, Address: 4, Bits: 8}, {Kind: Implicit, Bytes: []byte{9}, Bits: 8}}, "03 01 34 09"},
		{"bit pieces", "5f 9d0301 08ff 9d0504", Location{{Kind: InRegister, Register: 15, Bits: 3, BitOffset: 1},
			{Kind: InMemory, Address: 255, Bits: 5, BitOffset: 4}}, "7f"},
		{"implicit pointer", "a0 2a000000 7f", Location{{Kind: PointerToImplicit, Target: 42, Offset: -1}}, ""},
	} {
		got, err := decodeHex(t, test.code).Location(c)
		want := fromHex(t, test.bytes)
		content := make([]byte, len(want))
		if err = errors.Join(err, got.Read(c, 0, content)); err != nil || !reflect.DeepEqual(got, test.want) || !bytes.Equal(content, want) {
			t.Errorf("%s: got %+v holding %x, %v", test.name, got, content, err)
		}
	}

	gap, _ := decodeHex(t, "9302 53 9302").Location(c)
	two := make([]byte, 2)
	if err := gap.Read(c, 2, two); err != nil || two[0] != 3 {
		t.Errorf("after a gap: %x, %v", two, err)
	}
	for _, offset := range []uint64{1, 3} {
		if err := gap.Read(c, offset, two); !errors.Is(err, ErrAbsent) {
			t.Errorf("at %d, over a gap: %v", offset, err)
		}
	}
	standard, _ := decodeHex(t, "30 35 16 18").Location(testContext())
	if standard[0].Address != 0x5756555453525150 || standard[0].Space != 0 {
		t.Errorf("the standard's xderef gave %+v", standard)
	}
}

func TestRefusals(t *testing.T) {
	for code, want := range map[string]string{
		"01": "not an operation", "0c0102": "truncated", "9e05aa": "truncated", "10ffffffffffffffffff7f": "64 bits",
		"11ffffffffffffffffff3f": "64 bits", "2f0100 0801": "no operation starts", "2ff0ff": "no operation starts",
		"22": "too few", "31 30 1b": "division by zero", "2ffdff": "steps", "30 2ffcff": "limit of 1024", "980200": "nest",
		"50 30": "only DW_OP_piece", "50 9304 51": "no DW_OP_piece", "30 9409": "loads 9", "30 a838 20": "not an integer",
		"30 a814 30 a818 22": "differ in type", "30 a81f": "not supported", "50 9300": "empty",
	} {
		e, err := Decode(fromHex(t, code), Format{})
		if err == nil {
			_, err = e.Location(testContext())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", code, err, want)
		}
	}
	if _, err := decodeHex(t, "9100").Location(&Context{}); !errors.Is(err, ErrUnavailable) {
		t.Errorf("with no frame: %v", err)
	}
	for _, op := range []Op{{Code: Const1u, A: 256}, {Code: Const1s, A: 128}, {Code: Skip, A: 2}, {Code: 1}} {
		if data, err := (Expression{op}).Encode(Format{}); err == nil {
			t.Errorf("%v was encoded as %x", op, data)
		}
	}
}

func TestLists(t *testing.T) {
	word := func(n int) string { return fmt.Sprintf("%02x00000000000000", n) }
	for _, c := range []struct {
		version    int
		code, want string
	}{
		{5, "05 0150  04 01 02 0151  01 02  04 00 04 0152  02 03 04 0153  03 05 01 0154  06" + word(9) + "04 00 01 00  07" + word(1) + word(2) +
			"0155 08" + word(3) + "02 0156  00", "[{101 102 DW_OP_reg1} {32 36 DW_OP_reg2} {48 64 DW_OP_reg3} {80 81 DW_OP_reg4} {9 10 } " +
			"{1 2 DW_OP_reg5} {3 5 DW_OP_reg6} {0 18446744073709551615 DW_OP_reg0}]"},
		{4, word(1) + word(2) + "0100 51 ffffffffffffffff" + word(8) + word(0) + word(4) + "0100 52" + word(0) + word(0),
			"[{101 102 DW_OP_reg1} {8 12 DW_OP_reg2}]"},
	} {
		data := fromHex(t, c.code)
		list, err := DecodeList(data, c.version, Format{})
		ranges, failure := list.Ranges(100, testContext().Table)
		if got := fmt.Sprint(ranges); got != c.want || err != nil || failure != nil {
			t.Errorf("version %d: got %s, %v, %v", c.version, got, err, failure)
		}
		if encoded, _ := list.Encode(Format{}); c.version == 5 && !bytes.Equal(encoded, data) {
			t.Errorf("encoded as %x", encoded)
		}
		if _, err := DecodeList(data[:len(data)-1], c.version, Format{}); err == nil {
			t.Errorf("version %d: a list with no end was accepted", c.version)
		}
	}
}

// FuzzDecode checks that what decodes also survives encoding, printing and evaluation.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"9108351618", "30341217221631 1c1228f6ff13", "5393023433161893019e01099301", "33a83832a8381ba834a924",
		"a30155", "5f9d030108ff9d0504", "0401020151 0102 00"} {
		f.Add(fromHex(f, seed), uint8(8))
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		c := testContext()
		c.Format, c.FinalXderefNamesSpace = Format{AddressSize: int(size % 10)}, size&0x80 != 0
		if list, err := DecodeList(data, 4+int(size&1), c.Format); err == nil {
			_, _ = list.Ranges(0, c.Table)
			encoded, _ := list.Encode(c.Format)
			if again, err := DecodeList(encoded, 5, c.Format); err != nil || !reflect.DeepEqual(again, list) {
				t.Fatalf("%v came back as %v, %v", list, again, err)
			}
		}
		e, err := Decode(data, c.Format)
		if err != nil {
			return
		}
		encoded, err := e.Encode(c.Format)
		if again, _ := Decode(encoded, c.Format); err != nil || again.String() != e.String() {
			t.Fatalf("%v came back as %v, %v", e, again, err)
		}
		_, _ = e.Value(c, 1)
		if location, err := e.Location(c); err == nil {
			_ = location.Read(c, uint64(size%3), make([]byte, 9))
		}
	})
}
