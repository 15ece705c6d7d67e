package debuginfo

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/irtext"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A variable in shared memory gets an annotation of this name, by which the
// repair finds its entry. The annotation's value is a key into the named
// metadata of the same name, whose nodes are {key, symbol, offset, first bit, bits}.
const sharedName = "offcc.shared"

// A SharedPiece places a fragment of a variable, or all of it.
type SharedPiece struct {
	// Symbol is what Offset counts from, or empty for the start of shared memory.
	Symbol string
	Offset uint64
	irtext.Fragment
}

func isShared(v llvm.Value) bool {
	return v.Kind() == llvm.GlobalKind && v.Type().Space() == target.Shared
}

// SharedGlobals lists the globals in shared memory.
func SharedGlobals(m llvm.Module) []llvm.Value {
	return slices.DeleteFunc(m.Globals(), func(g llvm.Value) bool { return !isShared(g) })
}

// DescribesShared says whether debug information describes any shared memory. It suits pass.Pass.When.
func DescribesShared(u *pass.Unit) bool {
	return slices.ContainsFunc(SharedGlobals(u.Module), llvm.Value.HasDebugInfo)
}

// SharedLocals follows the local variables that are in shared memory through
// the optimiser. It follows Declarations.
//
// The storage of each is described as a global variable with the same annotation.
// No unit lists that one, so it is never emitted, but the optimiser keeps it up
// to date when it splits the storage.
var SharedLocals = pass.Pass{Name: "debug-shared-locals", When: Present, Run: func(u *pass.Unit) error {
	all := records(u.Module)
	declaresShared := func(r llvm.Record) bool { return r.Declared() != 0 && isShared(r.Declared()) }
	if !slices.ContainsFunc(all, declaresShared) {
		return nil
	}
	return Edit(u, func(l *irtext.Listing) {
		globals, keys := u.Module.Globals(), newSharedKeys(l)
		uses := map[*irtext.Node]int{}
		for _, r := range l.Records() {
			uses[r.Variable]++
		}
		for i, r := range l.Records() {
			// The annotation gives all instances of a variable one place. Locations sees to the others.
			if !declaresShared(all[i]) || uses[r.Variable] > 1 || !r.Expression.IsEmpty() || r.Variable.Follow("type") == nil {
				continue
			}
			keys.of(r.Variable)
			standIn := l.AddDistinct("DIGlobalVariable", `name: "shared"`, "type: "+r.Variable.Get("type"), "annotations: "+r.Variable.Get("annotations"))
			attached := l.Add("DIGlobalVariableExpression", "var: "+string(standIn.Ref()), "expr: "+irtext.Expression{}.String())
			l.Globals[slices.Index(globals, all[i].Declared())].Attach("dbg", attached)
			// Any value keeps the variable's entry and its scope alive. The repair removes it.
			// The back end drops one outside its scope, where splitting a block may have left it.
			r.Kind, r.Operand = irtext.DbgValue, "i8 0"
			r.RepeatInScope()
		}
	})
}}

// SharedPlaces notes for the repair where the variables in shared memory are,
// and hides them from the back end. A global's name must not change after it.
var SharedPlaces = pass.Pass{Name: "debug-shared-places", When: DescribesShared, Run: func(u *pass.Unit) error {
	return Edit(u, func(l *irtext.Listing) {
		keys := newSharedKeys(l)
		for i, global := range u.Module.Globals() {
			if !isShared(global) {
				continue
			}
			for _, attached := range l.Globals[i].Attached("dbg") {
				key := keys.of(attached.Follow("var"))
				if p, ok := sharedPiece(global, attached); ok {
					l.AddNamed(sharedName, l.Add(irtext.Tuple, i64(key), "!"+irtext.Quote(p.Symbol), i64(p.Offset), i64(p.Fragment.Offset), i64(p.Bits)))
				}
			}
			l.Globals[i].Detach("dbg")
		}
	})
}}

func i64(n uint64) string { return fmt.Sprint("i64 ", n) }

// sharedPiece reads a DIGlobalVariableExpression, if it only adds an offset.
func sharedPiece(global llvm.Value, attached *irtext.Node) (SharedPiece, bool) {
	e, ok := irtext.ParseExpression(attached.Get("expr"))
	piece := SharedPiece{Symbol: global.Name(), Fragment: e.Fragment}
	if address, fixed := global.AbsoluteAddress(); fixed {
		piece.Symbol, piece.Offset = "", address
	} else if piece.Symbol == "" {
		return piece, false
	}
	for _, op := range e.Ops {
		offset, isOffset := op.Arguments("DW_OP_plus_uconst")
		if !isOffset {
			return piece, false
		}
		piece.Offset += offset[0]
	}
	return piece, ok
}

// sharedPieces reads what SharedPlaces has noted, by key.
func sharedPieces(m llvm.Module) (map[uint64][]SharedPiece, error) {
	pieces := map[uint64][]SharedPiece{}
	for _, node := range m.NamedMetadata(sharedName) {
		fields := node.NodeOperands()
		if len(fields) != 5 || slices.Contains(fields, 0) {
			return nil, fmt.Errorf("the metadata %s is malformed", sharedName)
		}
		number := func(i int) uint64 {
			n, _ := fields[i].Int()
			return uint64(n)
		}
		piece := SharedPiece{fields[1].NodeText(), number(2), irtext.Fragment{Offset: number(3), Bits: number(4)}}
		if key := number(0); !slices.Contains(pieces[key], piece) {
			pieces[key] = append(pieces[key], piece)
		}
	}
	return pieces, nil
}

// sharedKeys gives out the keys that a listing has not used yet.
type sharedKeys struct {
	listing *irtext.Listing
	next    uint64
}

func newSharedKeys(l *irtext.Listing) *sharedKeys {
	keys := &sharedKeys{listing: l}
	for n := range l.Nodes(irtext.Tuple) {
		if key, ok := sharedKey(n); ok {
			keys.next = max(keys.next, key+1)
		}
	}
	return keys
}

func sharedKey(annotation *irtext.Node) (uint64, bool) {
	fields := annotation.Fields()
	if len(fields) != 2 || fields[0] != `!"`+sharedName+`"` {
		return 0, false
	}
	key, err := strconv.ParseUint(strings.TrimPrefix(fields[1], "i64 "), 10, 64)
	return key, err == nil
}

// of gives a variable's key, and annotates the variable if it has none.
func (k *sharedKeys) of(variable *irtext.Node) uint64 {
	annotations := variable.Follow("annotations")
	for _, annotation := range annotations.Elements() {
		if key, ok := sharedKey(annotation); ok {
			return key
		}
	}
	added := k.listing.Add(irtext.Tuple, "!"+irtext.Quote(sharedName), i64(k.next))
	variable.Point("annotations", k.listing.Add(irtext.Tuple, append(slices.Clone(annotations.Fields()), string(added.Ref()))...))
	k.next++
	return k.next - 1
}
