package debuginfo

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/internal/ir/llvm"
)

// A listing is LLVM's printed form of a module, in which debug records and
// metadata can be changed. The C API has no setters for them.
type listing struct {
	lines []string
	// nodes is indexed by the numbers that references such as !12 give.
	nodes   []*node
	records []*record
	// globals gives the line of each global variable.
	globals map[llvm.Value]int
}

// A ref is a reference to a node, such as "!12", or "null" or empty for none.
type ref = string

// A node is a line such as `!12 = distinct !DIFile(a: 1, b: 2)` or `!3 = !{a, b}`.
type node struct {
	ref      ref
	distinct bool
	// kind is empty for a tuple.
	kind   string
	fields []string
}

// A record is a line such as `#dbg_declare(ptr %x, !12, !DIExpression(), !13)`.
type record struct {
	line    int
	kind    string
	args    []string
	deleted bool
}

const (
	declareRecord = "declare"
	valueRecord   = "value"
	labelRecord   = "label"
)

// The first arguments of all records but labels. The source location is the last.
const (
	operandArg = iota
	variableArg
	expressionArg
)

func newListing(m llvm.Module) *listing {
	l := &listing{globals: map[llvm.Value]int{}}
	globals := m.Globals()
	for line := range strings.SplitSeq(m.String(), "\n") {
		if len(line) > 1 && line[0] == '!' && '0' <= line[1] && line[1] <= '9' {
			l.nodes = append(l.nodes, parseNode(line))
			continue
		}
		if call, ok := strings.CutPrefix(line, "    #dbg_"); ok {
			kind, args, _ := strings.Cut(call, "(")
			l.records = append(l.records, &record{line: len(l.lines), kind: kind, args: splitList(args)})
		} else if strings.HasPrefix(line, "@") && len(l.globals) < len(globals) {
			l.globals[globals[len(l.globals)]] = len(l.lines)
		}
		l.lines = append(l.lines, line)
	}
	return l
}

func parseNode(line string) *node {
	n := &node{}
	n.ref, line, _ = strings.Cut(line, " = ")
	line, n.distinct = strings.CutPrefix(line, "distinct ")
	open := strings.IndexAny(line, "({")
	n.kind, n.fields = line[1:open], splitList(line[open+1:])
	return n
}

// splitList splits text at its outermost commas, up to the bracket that closes the list.
func splitList(text string) []string {
	var items []string
	depth, start, quoted := 0, 0, false
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '(' || c == '{' || c == '[' || c == '<':
			depth++
		case c == ')' || c == '}' || c == ']' || c == '>':
			if depth--; depth < 0 {
				if i > start {
					items = append(items, text[start:i])
				}
				return items
			}
		case c == ',' && depth == 0:
			items, start = append(items, text[start:i]), i+len(", ")
		}
	}
	return items
}

// parse reads the listing back, and frees the module that it came from.
func (l *listing) parse(old llvm.Module, name string) (llvm.Module, error) {
	for _, r := range l.records {
		if l.lines[r.line] = ""; !r.deleted {
			l.lines[r.line] = "    #dbg_" + r.kind + "(" + strings.Join(r.args, ", ") + ")"
		}
	}
	for _, n := range l.nodes {
		text := "!" + n.kind + "(" + strings.Join(n.fields, ", ") + ")"
		if n.kind == "" {
			text = "!{" + strings.Join(n.fields, ", ") + "}"
		}
		if n.distinct {
			text = "distinct " + text
		}
		l.lines = append(l.lines, n.ref+" = "+text)
	}
	old.Dispose()
	m, err := llvm.Parse([]byte(strings.Join(l.lines, "\n")), name)
	return m, internalError(err)
}

// node follows a reference. It gives an empty node for none.
func (l *listing) node(r ref) *node {
	if n, err := strconv.Atoi(strings.TrimPrefix(r, "!")); err == nil && strings.HasPrefix(r, "!") && n < len(l.nodes) {
		return l.nodes[n]
	}
	return &node{}
}

// follow gives the node that a field refers to.
func (l *listing) follow(n *node, key string) *node { return l.node(n.get(key)) }

func (l *listing) add(kind string, fields ...string) *node {
	n := &node{ref: fmt.Sprint("!", len(l.nodes)), kind: kind, fields: fields}
	l.nodes = append(l.nodes, n)
	return n
}

// variant adds a copy of a node with another value in one field.
func (l *listing) variant(n *node, key, value string) *node {
	changed := l.add(n.kind, slices.Clone(n.fields)...)
	changed.distinct = n.distinct
	changed.set(key, value)
	return changed
}

// each yields the nodes of a kind that exist when it is called.
func (l *listing) each(kind string) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for _, n := range l.nodes {
			if n.kind == kind && !yield(n) {
				return
			}
		}
	}
}

const debugAttachment = ", !dbg "

// attachments lists a global variable's DIGlobalVariableExpression nodes.
func (l *listing) attachments(global llvm.Value) []*node {
	line := l.lines[l.globals[global]]
	var nodes []*node
	for _, rest := range strings.Split(line[strings.LastIndexByte(line, '"')+1:], debugAttachment)[1:] {
		r, _, _ := strings.Cut(strings.Fields(rest)[0], ",")
		if n := l.node(r); !slices.Contains(nodes, n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// attach adds metadata to a global variable, ahead of any attribute group.
func (l *listing) attach(global llvm.Value, kind string, n *node) {
	line := &l.lines[l.globals[global]]
	at := strings.LastIndex(*line, " #")
	if at <= strings.LastIndexByte(*line, '"') {
		at = len(*line)
	}
	*line = (*line)[:at] + ", !" + kind + " " + n.ref + (*line)[at:]
}

func (n *node) index(key string) int {
	return slices.IndexFunc(n.fields, func(field string) bool {
		return strings.HasPrefix(field, key) && strings.HasPrefix(field[len(key):], ": ")
	})
}

func (n *node) get(key string) string {
	if i := n.index(key); i >= 0 {
		return n.fields[i][len(key)+len(": "):]
	}
	return ""
}

// set removes the field if the value is empty.
func (n *node) set(key, value string) {
	if i := n.index(key); i >= 0 {
		n.fields = slices.Delete(n.fields, i, i+1)
	}
	if value != "" {
		n.fields = append(n.fields, key+": "+value)
	}
}

// operand spells a value with its type, and must be called before the module is printed.
func operand(v llvm.Value) string {
	if v.Name() == "" {
		v.SetName("described")
	}
	text := []byte(v.Type().String() + ` %"`)
	if v.Kind() == llvm.GlobalKind {
		text[len(text)-2] = '@'
	}
	for _, c := range []byte(v.Name()) {
		text = fmt.Appendf(text, `\%02X`, c)
	}
	return string(text) + `"`
}
