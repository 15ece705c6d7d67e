package compat

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// KernelNames replaces the device and inode numbers in a module's names with hashes
// of the files' names. Those numbers change with every checkout and with most saves,
// which would defeat the cache and reproducible builds, and front ends have no flag
// to leave them out.
var KernelNames = pass.Pass{Name: "rename-kernels", Run: func(u *pass.Unit) error {
	source := pass.State[Source](u)
	ids := map[fileID]fileID{}
	var pairs []string
	for i, file := range source.Files {
		name := file.Name
		if i == 0 {
			// Prefix maps can give two sources one name, and one source can be compiled twice.
			name += "\x00" + uniqueSymbol(source.Host)
		}
		sum := sha256.Sum256([]byte(name))
		from, to := fileID{file.Device, file.Inode}, fileID{binary.BigEndian.Uint32(sum[:]), binary.BigEndian.Uint32(sum[4:])}
		if _, seen := ids[from]; !seen {
			ids[from] = to
			pairs = append(pairs, from.kernelPrefix(), to.kernelPrefix(), from.linkSuffix(), to.linkSuffix())
		}
	}
	rename(u.Module, strings.NewReplacer(pairs...), ids)
	return nil
}}

type fileID struct{ device, inode uint32 }

func (id fileID) kernelPrefix() string {
	return fmt.Sprintf("%s%x_%x_", ir.RegionPrefix, id.device, id.inode)
}

// linkSuffix ends the name of the pointer to a static `declare target link` variable.
func (id fileID) linkSuffix() string { return fmt.Sprintf("_%x%s", id.inode, ir.ReferenceSuffix) }

// uniqueSymbol gives a name that no other object of a link can define, if the module has one.
func uniqueSymbol(m llvm.Module) string {
	var names []string
	for _, v := range slices.Concat(m.Functions(), m.Globals()) {
		if !v.IsDeclaration() && v.Linkage() == llvm.External && !strings.Contains(v.Name(), ir.RegionPrefix) {
			names = append(names, v.Name())
		}
	}
	if slices.Contains(names, "main") {
		return "main"
	}
	slices.Sort(names)
	return cmp.Or(names...)
}

func rename(m llvm.Module, names *strings.Replacer, ids map[fileID]fileID) {
	for _, v := range slices.Concat(m.Functions(), m.Globals(), m.Aliases()) {
		if name := names.Replace(v.Name()); name != v.Name() {
			v.SetName(name)
			if v.Kind() == llvm.FunctionKind {
				const nameOperand, linkageNameOperand = 2, 3
				renameOperands(v.SubprogramNode(), names, nameOperand, linkageNameOperand)
			}
		}
	}
	for _, global := range m.Globals() {
		renameText(m, global, names)
	}
	// A region's node is {0, device, inode, function, ...}, and a variable's {1, name, ...}.
	for _, node := range m.NamedMetadata("omp_offload.info") {
		operands := node.NodeOperands()
		if len(operands) < 3 || !operands[0].IsInt(0) {
			renameOperands(node, names, 1)
			continue
		}
		device, _ := operands[1].Int()
		inode, _ := operands[2].Int()
		if to, ok := ids[fileID{uint32(device), uint32(inode)}]; ok {
			node.SetNodeOperand(1, llvm.Int32(int64(int32(to.device))))
			node.SetNodeOperand(2, llvm.Int32(int64(int32(to.inode))))
		}
	}
}

func renameOperands(node llvm.Value, names *strings.Replacer, indices ...int) {
	if node == 0 {
		return
	}
	operands := node.NodeOperands()
	for _, i := range indices {
		if i >= len(operands) || operands[i] == 0 {
			continue
		}
		if text := operands[i].NodeText(); names.Replace(text) != text {
			node.SetNodeOperand(i, llvm.NodeString(names.Replace(text)))
		}
	}
}

// renameText replaces a string such as an entry's name. Its length is part of its type, so the global is made anew.
func renameText(m llvm.Module, old llvm.Value, names *strings.Replacer) {
	if old.IsDeclaration() || !old.IsReadOnly() || !old.Linkage().IsLocal() {
		return
	}
	content, _ := old.Initializer().Bytes()
	text, terminated := strings.CutSuffix(content, "\x00")
	if !terminated || names.Replace(text) == text {
		return
	}
	value, name := llvm.ConstString(names.Replace(text)), old.Name()
	old.SetName("")
	global := m.AddGlobal(name, value.Type(), old.Type().Space())
	global.SetInitializer(value)
	global.SetReadOnly(true)
	global.SetSection(old.Section())
	global.CopyTraits(old)
	old.ReplaceWith(global)
	old.Delete()
	setLocationLength(global, len(text), len(names.Replace(text)))
}

// setLocationLength updates each ident_t that points at a string, since its fourth field is that string's length.
func setLocationLength(text llvm.Value, from, to int) {
	const lengthField, fields = 3, 5
	for _, user := range text.Users() {
		if user.Kind() == llvm.ExpressionKind {
			setLocationLength(user, from, to)
			continue
		}
		if !user.IsConstant() || !strings.HasPrefix(user.Type().StructName(), "struct.ident_t") || user.Type().Fields() != fields || !user.Element(lengthField).IsInt(int64(from)) {
			continue
		}
		for _, global := range user.Users() {
			if global.Kind() == llvm.GlobalKind {
				global.SetInitializer(user.WithElement(lengthField, llvm.Int32(int64(to))))
			}
		}
	}
}
