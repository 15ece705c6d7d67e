package irtext

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A Ref names a node, as "!12" does.
type Ref string

// A Node is numbered metadata, such as `!12 = distinct !DIFile(a: 1, b: 2)` or `!3 = !{a, b}`.
//
// A nil Node stands for an absent one. It has no kind and no fields, so that a
// chain of Follow needs one test, and setting its fields does nothing.
type Node struct {
	ref      Ref
	distinct bool
	kind     string
	// fields is cut from text when it is first needed.
	text    string
	fields  []string
	listing *Listing
}

// Tuple is the kind of a node such as `!{a, b}`.
const Tuple = "tuple"

func (l *Listing) readNode(line string) (*Node, bool) {
	ref, body, _ := strings.Cut(line, " = ")
	n := &Node{ref: Ref(ref), listing: l}
	body, n.distinct = strings.CutPrefix(body, "distinct ")
	number, err := strconv.Atoi(ref[1:])
	open := strings.IndexAny(body, "({")
	if err != nil || open < 1 || !strings.HasSuffix(body, ")") && !strings.HasSuffix(body, "}") {
		return nil, false
	}
	if n.kind, n.text = body[1:open], body[open+1:len(body)-1]; n.kind == "" {
		n.kind = Tuple
	}
	l.nodes, l.byRef[n.ref], l.nextNumber = append(l.nodes, n), n, max(l.nextNumber, number+1)
	return n, true
}

// Node follows a reference. It gives nil for anything else, such as "null".
func (l *Listing) Node(r Ref) *Node { return l.byRef[r] }

// Nodes yields the nodes of a kind that exist when it is called.
func (l *Listing) Nodes(kind string) iter.Seq[*Node] {
	nodes := l.nodes
	return func(yield func(*Node) bool) {
		for _, n := range nodes {
			if n.kind == kind && !yield(n) {
				return
			}
		}
	}
}

// Add makes a node. LLVM drops it if nothing refers to it, and merges it with any equal one.
func (l *Listing) Add(kind string, fields ...string) *Node {
	n := &Node{ref: Ref("!" + strconv.Itoa(l.nextNumber)), kind: kind, fields: slices.Clone(fields), listing: l}
	l.nodes, l.byRef[n.ref], l.statements = append(l.nodes, n), n, append(l.statements, n)
	l.nextNumber++
	return n
}

// AddDistinct makes a node that LLVM merges with no other.
func (l *Listing) AddDistinct(kind string, fields ...string) *Node {
	n := l.Add(kind, fields...)
	n.distinct = true
	return n
}

// Clone adds a copy of the node.
func (n *Node) Clone() *Node {
	copied := n.listing.Add(n.kind, n.Fields()...)
	copied.distinct = n.distinct
	return copied
}

// Become changes what the node is, for all that refer to it.
func (n *Node) Become(kind string, fields ...string) {
	n.kind, n.text, n.fields = kind, "", slices.Clone(fields)
}

// Ref is how other nodes spell this one.
func (n *Node) Ref() Ref {
	if n == nil {
		return "null"
	}
	return n.ref
}

// Kind is Tuple, or a name such as DIFile.
func (n *Node) Kind() string {
	if n == nil {
		return ""
	}
	return n.kind
}

// Fields are spelt like `size: 64`, or are a tuple's elements. They may be changed in place.
func (n *Node) Fields() []string {
	if n == nil {
		return nil
	}
	if n.text != "" {
		n.text, n.fields = "", split(n.text, ", ")
	}
	return n.fields
}

// Elements gives the nodes that a tuple lists, with nil for what is not a node.
func (n *Node) Elements() []*Node {
	var nodes []*Node
	for _, field := range n.Fields() {
		nodes = append(nodes, n.listing.Node(Ref(field)))
	}
	return nodes
}

func (n *Node) index(key string) int {
	return slices.IndexFunc(n.Fields(), func(field string) bool {
		return strings.HasPrefix(field, key) && strings.HasPrefix(field[len(key):], ": ")
	})
}

// Get gives a field's value as it is spelt, or "" if there is none.
func (n *Node) Get(key string) string {
	if i := n.index(key); i >= 0 {
		return n.fields[i][len(key)+len(": "):]
	}
	return ""
}

// Number gives a field that is a whole number. LLVM prints none that is zero, so that is the default.
func (n *Node) Number(key string) (value uint64, ok bool) {
	text := n.Get(key)
	value, err := strconv.ParseUint(text, 10, 64)
	return value, text == "" || err == nil
}

// Follow gives the node that a field refers to, or nil.
func (n *Node) Follow(key string) *Node {
	if n == nil {
		return nil
	}
	return n.listing.Node(Ref(n.Get(key)))
}

// Set changes or adds a field, or removes it if the value is empty.
func (n *Node) Set(key, value string) {
	switch i := n.index(key); {
	case i >= 0 && value == "":
		n.fields = slices.Delete(n.fields, i, i+1)
	case i >= 0:
		n.fields[i] = key + ": " + value
	case n != nil && value != "":
		n.fields = append(n.fields, key+": "+value)
	}
}

// Point makes a field refer to a node.
func (n *Node) Point(key string, to *Node) {
	if n.Follow(key) != to {
		n.Set(key, string(to.Ref()))
	}
}

// IsPointer says whether the node is a pointer or reference type.
func (n *Node) IsPointer() bool {
	tag := n.Get("tag")
	return tag == "DW_TAG_pointer_type" || tag == "DW_TAG_reference_type" || tag == "DW_TAG_rvalue_reference_type"
}

func (n *Node) String() string {
	opening, closing := "!"+n.kind+"(", ")"
	if n.kind == Tuple {
		opening, closing = "!{", "}"
	}
	if n.distinct {
		opening = "distinct " + opening
	}
	return string(n.ref) + " = " + opening + n.text + strings.Join(n.fields, ", ") + closing
}
