package dwarf

import (
	"encoding/hex"
	"strings"
	"testing"
)

// The inputs are what LLVM writes for AMDGPU, in which register 0x41 is s33.
func TestRepairOfFrameLocations(t *testing.T) {
	const private = "lit5, swap, xderef"
	function, kernel := frame{register: frameRegister}, frame{atZero: true}
	for _, c := range []struct {
		name       string
		frame      frame
		code, want string
	}{
		{"an alloca", function, "9108", "fbreg +8, " + private},
		{"an alloca by its register", function, "924108", "fbreg +8, " + private},
		{"a pointer to an alloca", function, "91089f", "fbreg +8, stack_value"},
		{"a spilled value in a sum", function, "9108940423019f", "fbreg +8, lit5, swap, xderef_size 0x4, plus_uconst 0x1, stack_value"},
		{"a generic pointer in an alloca", function, "910806311618", "fbreg +8, " + private + ", lit1, swap, xderef"},
		{"a global pointer in an alloca", function, "910806301618", "fbreg +8, " + private},
		{"half spilled", function, "908014930491109304", "regx 0xa00, piece 0x4, fbreg +16, " + private + ", piece 0x4"},
		{"memory of unknown space", function, "92801400", ""},
		{"a load from an unknown space", function, "92801400069f", ""},
		{"a piece of unknown space", function, "9280140093049081149304", "piece 0x4, regx 0xa01, piece 0x4"},
		{"the stack pointer, which is scaled too", function, "9240009f", ""},
		{"a global", function, "a100", "addrx 0x0"},
		{"a private pointer in an alloca", function, "91089404351618", "fbreg +8, lit5, swap, xderef_size 0x4, " + private},
		{"a frame of unknown form", frame{}, "9108", ""},
		{"a branch, which would miss its target", function, "9108062f0000", ""},
		{"a kernel's first alloca", kernel, "", "fbreg +0, " + private},
		{"a kernel's later alloca", kernel, "2310", "fbreg +16, " + private},
		{"s33 in a kernel that has no frame register", kernel, "9041", "regx 0x41"},
	} {
		code, err := hex.DecodeString(c.code)
		if got := strings.ReplaceAll(c.frame.repair(code).String(), "DW_OP_", ""); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}
