package compat

import (
	"encoding/hex"
	"fmt"
	"regexp"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// DimensionMarker is the symbol of a function that stands for a length in an amended `target update`.
// Its arguments are the length, the stride in bytes and the size of an element.
const DimensionMarker = "offcc.dimension"

const sectionPrefix = "__offcc_section_"

// SectionName names the pointer that stands for a directive's nth amended list item.
func SectionName(item string, n int) string { return fmt.Sprintf("%s%x_%d", sectionPrefix, item, n) }

// amendedItem matches the start of the string by which the runtime knows such an item, under -g.
var amendedItem = regexp.MustCompile(`^;` + sectionPrefix + `([0-9a-f]+)_[^;]*`)

// SectionMarkers puts the markers' figures in the descriptors that clang has made, and gives the items their own names back.
var SectionMarkers = pass.Pass{Name: "fill-section-descriptors", When: func(u *pass.Unit) bool { return u.Module.Function(DimensionMarker) != 0 }, Run: func(u *pass.Unit) error {
	m := u.Module
	marker := m.Function(DimensionMarker)
	stores := map[llvm.Value]map[element]llvm.Value{}
	for _, call := range ir.CallsOf(marker) {
		for _, count := range call.Users() {
			if count.Opcode() != llvm.Store || !isDimensionList(ir.Base(count.Operand(1))) {
				continue
			}
			e := elementOf(m, count)
			if stores[e.array] == nil {
				stores[e.array] = storesInto(m, e.array)
			}
			// A stride follows its count, and the last is the element's size.
			const field = 8
			stride, size := stores[e.array][element{e.array, e.offset + field}], stores[e.array][element{e.array, int64(m.SizeOf(e.array.AllocatedType())) - field}]
			if stride == 0 || size == 0 {
				return pass.Errorf(call, "has a `target update` whose descriptor is not as clang 22 writes it")
			}
			stride.SetOperand(0, call.Args()[1])
			size.SetOperand(0, call.Args()[2])
		}
		ir.Replace(call, call.Args()[0])
	}
	marker.Delete()
	for _, global := range m.Globals() {
		renameText(m, global, func(text string) string {
			parts := amendedItem.FindStringSubmatch(text)
			if parts == nil {
				return text
			}
			item, _ := hex.DecodeString(parts[1])
			return ";" + string(item) + text[len(parts[0]):]
		})
	}
	return nil
}}

func storesInto(m llvm.Module, array llvm.Value) map[element]llvm.Value {
	stores := map[element]llvm.Value{}
	for _, use := range ir.AddressUses(array) {
		if use.User.Opcode() == llvm.Store && !use.StoresAddress() {
			stores[elementOf(m, use.User)] = use.User
		}
	}
	return stores
}
