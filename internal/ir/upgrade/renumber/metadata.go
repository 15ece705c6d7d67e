package renumber

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A node is a numbered piece of metadata. Its methods take nil for a node with no fields.
type node struct {
	name string
	// kind is like DIDerivedType, and empty for a list.
	kind     string
	distinct bool
	// fields are like "size: 64", or a list's elements.
	fields []string
	// line is -1 for a new node.
	line    int
	changed bool
}

func (n *node) index(key string) int {
	if n == nil {
		return -1
	}
	return slices.IndexFunc(n.fields, func(field string) bool { return strings.HasPrefix(field, key+": ") })
}

func (n *node) get(key string) string {
	if i := n.index(key); i >= 0 {
		return n.fields[i][len(key)+2:]
	}
	return ""
}

func (n *node) number(key string) uint64 {
	value, _ := strconv.ParseUint(n.get(key), 10, 64)
	return value
}

// set removes the field if value is empty.
func (n *node) set(key, value string) {
	if n == nil || n.get(key) == value {
		return
	}
	if i := n.index(key); i >= 0 {
		n.fields = slices.Delete(n.fields, i, i+1)
	}
	if n.changed = true; value != "" {
		n.fields = append(n.fields, key+": "+value)
	}
}

func (n *node) String() string {
	opening, closing := "!"+n.kind+"(", ")"
	if n.kind == "" {
		opening, closing = "!{", "}"
	}
	if n.distinct {
		opening = "distinct " + opening
	}
	return n.name + " = " + opening + strings.Join(n.fields, ", ") + closing
}

type metadata struct {
	// nodes is indexed by number, since LLVM prints them in order.
	nodes []*node
}

func (m *metadata) read(lines []string) {
	for i, line := range lines {
		n := &node{name: fmt.Sprint("!", len(m.nodes)), line: i}
		body, ok := strings.CutPrefix(line, n.name+" = ")
		if !ok {
			continue
		}
		body, n.distinct = strings.CutPrefix(body, "distinct ")
		if opening := strings.IndexAny(body, "({"); opening > 0 && opening < len(body)-1 {
			n.kind, n.fields = body[1:opening], splitList(body[opening+1:len(body)-1])
		}
		m.nodes = append(m.nodes, n)
	}
}

func (m *metadata) find(name string) *node {
	number, err := strconv.Atoi(strings.TrimPrefix(name, "!"))
	if err != nil || number < 0 || number >= len(m.nodes) {
		return nil
	}
	return m.nodes[number]
}

// elements gives the items of the list that a field refers to.
func (m *metadata) elements(n *node, key string) []string {
	if list := m.find(n.get(key)); list != nil {
		return list.fields
	}
	return nil
}

// clone makes a copy, which LLVM merges with any node that it ends up equal to.
func (m *metadata) clone(n *node) *node {
	copied := &node{name: fmt.Sprint("!", len(m.nodes)), kind: n.kind, fields: slices.Clone(n.fields), line: -1}
	m.nodes = append(m.nodes, copied)
	return copied
}

func (m *metadata) write(lines []string) string {
	for _, n := range m.nodes {
		if n.line < 0 {
			lines = append(lines, n.String())
		} else if n.changed {
			lines[n.line] = n.String()
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// splitList cuts at the commas that are outside brackets and quotes.
func splitList(text string) []string {
	var items []string
	start, depth, quoted := 0, 0, false
	for i, c := range []byte(text) {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case strings.IndexByte("([{<", c) >= 0:
			depth++
		case strings.IndexByte(")]}>", c) >= 0:
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
	}
	if text != "" {
		items = append(items, strings.TrimSpace(text[start:]))
	}
	return items
}
