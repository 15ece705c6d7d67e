// Package bitcode holds the driver's own two jobs on IR. They use LLVM, which must
// be open, so they run in a worker process and on one goroutine.
package bitcode

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
	"github.com/offcc/offcc/internal/ir/strided"
)

// KernelPrefix starts the name of every target region. The device and inode
// numbers of the region's file follow, in hexadecimal.
const KernelPrefix = "__omp_offloading_"

// LinkSuffix ends the name of the pointer to a `declare target link` variable.
// If the variable is static, its file's inode number comes just before.
const LinkSuffix = "_decl_tgt_ref_ptr"

// Extract writes the containers that are embedded in a module.
type Extract struct{ Input, Output string }

// Run does the job.
func (job *Extract) Run() error {
	m, err := read(job.Input, llvm.ParseLazily)
	if err != nil {
		return err
	}
	var section []byte
	for _, global := range m.Globals() {
		if global.Section() == offload.Section && !global.IsDeclaration() {
			content, _ := global.Initializer().Bytes()
			section = append(section, content...)
		}
	}
	return os.WriteFile(job.Output, section, 0o666)
}

// Rename replaces the device and inode numbers in a module's names with hashes of
// the files' names. Those numbers change with every checkout and with most saves,
// which would defeat the cache and reproducible builds, and front ends have no
// flag to leave them out.
type Rename struct {
	Input, Output string
	// Host is the host's half of the same source.
	Host string
	// Files starts with the source itself.
	Files []SourceFile
	// Text asks for printed IR.
	Text bool `json:",omitempty"`
}

// A SourceFile has its numbers cut to 32 bits, as in a kernel's name.
type SourceFile struct {
	Device, Inode uint32
	Name          string
}

type fileID struct{ device, inode uint32 }

// Run does the job.
func (job *Rename) Run(warnings io.Writer) error {
	m, err := read(job.Input, llvm.Parse)
	if err != nil {
		return err
	}
	// Reading it second keeps LLVM from numbering the module's type names to tell them from the host's.
	host := m
	if job.Host != job.Input {
		if host, err = read(job.Host, llvm.ParseLazily); err != nil {
			return err
		}
	} else if len(job.Files) > 0 {
		warnOfSwaps(host, job.Files[0].Name, warnings)
	}
	ids := map[fileID]fileID{}
	var pairs []string
	for i, file := range job.Files {
		name := file.Name
		if i == 0 {
			// Prefix maps can give two sources one name, and one source can be compiled twice.
			name += "\x00" + uniqueSymbol(host)
		}
		sum := sha256.Sum256([]byte(name))
		from, to := fileID{file.Device, file.Inode}, fileID{binary.BigEndian.Uint32(sum[:]), binary.BigEndian.Uint32(sum[4:])}
		if _, seen := ids[from]; !seen {
			ids[from] = to
			pairs = append(pairs, from.kernelPrefix(), to.kernelPrefix(), from.linkSuffix(), to.linkSuffix())
		}
	}
	rename(m, strings.NewReplacer(pairs...), ids)
	// The host's half passes through here before it is optimised.
	strided.Repair(m)
	if job.Text {
		m.SetName(job.Files[0].Name)
		return os.WriteFile(job.Output, []byte(m.String()), 0o666)
	}
	if host == m {
		spareOpenMPOpt(m)
	}
	return os.WriteFile(job.Output, m.Bitcode(), 0o666)
}

// maxRegionsForOpenMPOpt is about where that pass reaches a tenth of the host's compile.
const maxRegionsForOpenMPOpt = 300

// spareOpenMPOpt turns that pass off for a host module with very many regions. In
// LLVM 22 it visits every call of the runtime for each function, and it only tidies those calls.
func spareOpenMPOpt(m llvm.Module) {
	regions := 0
	for _, global := range m.Globals() {
		if strings.HasSuffix(global.Name(), ".region_id") {
			regions++
		}
	}
	if regions <= maxRegionsForOpenMPOpt {
		return
	}
	// The C API can't remove the flag that starts the pass.
	for _, flag := range m.NamedMetadata("llvm.module.flags") {
		if flag.NodeOperands()[1].NodeText() == "openmp" {
			flag.SetNodeOperand(1, llvm.NodeString("front-end.openmp"))
		}
	}
}

func (id fileID) kernelPrefix() string {
	return fmt.Sprintf("%s%x_%x_", KernelPrefix, id.device, id.inode)
}
func (id fileID) linkSuffix() string { return fmt.Sprintf("_%x%s", id.inode, LinkSuffix) }

// uniqueSymbol gives a name that no other object of a link can define, if the module has one.
func uniqueSymbol(m llvm.Module) string {
	var names []string
	for _, v := range slices.Concat(m.Functions(), m.Globals()) {
		if !v.IsDeclaration() && v.Linkage() == llvm.External && !strings.Contains(v.Name(), KernelPrefix) {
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
		if !user.IsConstant() || !strings.HasPrefix(user.Type().String(), "%struct.ident_t") || user.Type().Fields() != fields || !user.Element(lengthField).IsInt(int64(from)) {
			continue
		}
		for _, global := range user.Users() {
			if global.Kind() == llvm.GlobalKind {
				global.SetInitializer(user.WithElement(lengthField, llvm.Int32(int64(to))))
			}
		}
	}
}

func read(path string, parse func([]byte, string) (llvm.Module, error)) (llvm.Module, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return parse(data, path)
}
