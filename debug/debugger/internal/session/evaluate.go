package session

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/debug/internal/info"
)

// Evaluate gives the value of an expression in a frame, which is nil if the program is not stopped in one.
func (s *Session) Evaluate(text string, frame *Frame) (*Value, error) {
	tree, err := parse(text)
	if err != nil {
		return nil, err
	}
	if frame == nil {
		frame = &Frame{session: s}
	}
	return frame.evaluate(tree)
}

// Remember adds a value to the history, and gives its number. A scalar keeps the
// value that it has now, and anything else is good until the program next runs.
func (s *Session) Remember(v *Value) int {
	if v = v.referent(); v.isScalar() {
		if n, err := v.word(); err == nil {
			v = v.frame.integer(v.Type, n)
		}
	}
	s.history = append(s.history, v)
	return len(s.history)
}

func builtinType(name string) *info.Type {
	t := &info.Type{Kind: info.Signed, Name: name}
	bare, unsigned := strings.CutPrefix(name, "unsigned")
	sizes := map[string]uint64{"char": 1, "short": 2, "int": 4, "long": 8, "long long": 8, "float": 4, "double": 8}
	switch t.Bytes = sizes[cmp.Or(strings.TrimSpace(bare), "int")]; {
	case t.Bytes == 0 || name == "":
		return nil
	case name == "float" || name == "double":
		t.Kind = info.Float
	case unsigned:
		t.Kind = info.Unsigned
	}
	t.IsChar = t.Bytes == 1
	return t
}

func longType() *info.Type { return builtinType("long") }

func (f *Frame) boolean(b bool) *Value { return f.integer(builtinType("int"), uint64(truthValue(b))) }

func (f *Frame) truth(n *node) (bool, error) {
	v, err := f.operand(n)
	if err != nil {
		return false, err
	}
	x, err := v.real()
	return x != 0, err
}

// operand evaluates to a scalar: an array gives the address of its first element.
func (f *Frame) operand(n *node) (*Value, error) {
	v, err := f.evaluate(n)
	if err != nil {
		return nil, err
	}
	if v.kind() == info.Array {
		s, err := v.shape(0)
		if err != nil {
			return nil, err
		}
		return s.element(v.Type.Plain(), 0).pointer()
	}
	if !v.isScalar() {
		return nil, fmt.Errorf("a value of type %v is not a number", v.Type)
	}
	return v, nil
}

func (f *Frame) whole(n *node) (int64, error) {
	v, err := f.operand(n)
	if err == nil && (v.kind() == info.Float || v.kind() == info.Pointer) {
		err = fmt.Errorf("a value of type %v is not an integer", v.Type)
	}
	if err != nil {
		return 0, err
	}
	word, err := v.word()
	return int64(word), err
}

func (v *Value) pointer() (*Value, error) {
	space, address, ok := v.address()
	if !ok {
		return nil, cmp.Or(v.problem, errors.New("attempt to take address of value not located in memory"))
	}
	return v.frame.integer(&info.Type{Kind: info.Pointer, Name: "*", Bytes: 8, Elem: v.Type, Space: space}, address), nil
}

func (f *Frame) evaluate(n *node) (v *Value, err error) {
	switch {
	case len(n.operands) == 0:
		v, err = f.leaf(n.text)
	case n.isCast:
		v, err = f.cast(n)
	case n.text == "&&" || n.text == "||" || n.text == "?":
		v, err = f.choose(n)
	case slices.Contains([]string{"[", "(", ".", "@", "="}, n.text), n.text == "%" && f.fortran():
		v, err = f.onObject(n)
	case len(n.operands) == 1:
		v, err = f.unary(n.text, n.operands[0])
	default:
		v, err = f.binary(n)
	}
	if err != nil {
		return nil, err
	}
	return v.referent(), nil
}

func (f *Frame) leaf(text string) (*Value, error) {
	switch c := text[0]; {
	case c == '$':
		return f.convenience(text[1:])
	case c == '\'':
		r, _, rest, err := strconv.UnquoteChar(strings.Replace(text[1:], `\0'`, `\000'`, 1), '\'')
		if err != nil || rest != "'" {
			return nil, fmt.Errorf("invalid character constant %s", text)
		}
		return f.integer(builtinType("char"), uint64(r)), nil
	case c == '.' || '0' <= c && c <= '9':
		return f.number(text)
	case text == "true" || text == "false":
		return f.boolean(text == "true"), nil
	case f.image == nil:
		return nil, fmt.Errorf("no symbol %q: the program is not stopped in a kernel", text)
	}
	return f.lookUp(text)
}

func (f *Frame) number(text string) (*Value, error) {
	lower := strings.ToLower(text)
	if n, err := strconv.ParseUint(strings.TrimRight(lower, "ul"), 0, 64); err == nil {
		name := "int"
		if n > math.MaxInt32 || strings.Contains(lower, "l") {
			name = "long"
		}
		if n > math.MaxInt64 || strings.Contains(lower, "u") {
			name = "unsigned " + name
		}
		return f.integer(builtinType(name), n), nil
	}
	x, err := strconv.ParseFloat(strings.TrimSuffix(lower, "f"), 64)
	if err != nil {
		return nil, fmt.Errorf("invalid number %q", text)
	}
	if strings.HasSuffix(lower, "f") {
		return f.float(builtinType("float"), x), nil
	}
	return f.float(builtinType("double"), x), nil
}

func (f *Frame) convenience(name string) (*Value, error) {
	s := f.session
	if number, err := strconv.Atoi(cmp.Or(name, strconv.Itoa(len(s.history)))); err == nil {
		if number < 1 || number > len(s.history) {
			return nil, fmt.Errorf("history has not yet reached $%d", number)
		}
		return s.history[number-1], nil
	}
	if f.image == nil {
		return nil, ErrNoStack
	}
	n, known := map[string]uint64{"team": s.event.Team, "thread": uint64(max(f.thread-s.firstWorker(), 0)),
		"lane": uint64(f.thread % s.event.WavefrontSize), "pc": f.PC}[name]
	if !known {
		return nil, fmt.Errorf("unknown variable $%s: there are $team, $thread, $lane, $pc and the history", name)
	}
	return f.integer(longType(), n), nil
}

// cast keeps a pointer in its address space.
func (f *Frame) cast(n *node) (*Value, error) {
	v, err := f.operand(n.operands[0])
	if err != nil {
		return nil, err
	}
	t := builtinType(strings.TrimRight(n.text, " *"))
	for range strings.Count(n.text, "*") {
		if f.image == nil {
			return nil, ErrNoStack
		}
		t = &info.Type{Kind: info.Pointer, Name: "*", Bytes: 8, Elem: t, Space: f.image.Vendor.Generic}
	}
	if t.Kind == info.Pointer && v.kind() == info.Pointer {
		t.Space = v.Type.Plain().Space
	}
	return v.convert(t)
}

func (f *Frame) choose(n *node) (*Value, error) {
	holds, err := f.truth(n.operands[0])
	switch {
	case err != nil:
		return nil, err
	case n.text == "?":
		return f.evaluate(n.operands[2-truthValue(holds)])
	case holds == (n.text == "&&"):
		holds, err = f.truth(n.operands[1])
	}
	return f.boolean(holds), err
}

// onObject applies the operators whose left operand is an object rather than a number.
func (f *Frame) onObject(n *node) (*Value, error) {
	v, err := f.evaluate(n.operands[0])
	if err != nil {
		return nil, err
	}
	switch right := n.operands[1]; n.text {
	case ".", "%":
		return f.component(v, right)
	case "=":
		from, err := f.operand(right)
		if err != nil {
			return nil, err
		}
		return v, v.Assign(from)
	case "@":
		count, err := f.whole(right)
		if _, _, inMemory := v.address(); err == nil && (count < 1 || !inMemory) {
			err = errors.New("only values in memory can be extended with '@', by a positive count")
		}
		return v.part(&info.Type{Kind: info.Array, Elem: v.Type, Count: info.Bound{Present: true, Constant: count}}, 0), err
	}
	return f.subscript(v, n)
}

// component takes a name or, since Fortran's % parses loosely, a name with subscripts.
func (f *Frame) component(v *Value, n *node) (*Value, error) {
	if n.text != "(" || len(n.operands) == 0 {
		return v.member(n.text)
	}
	v, err := f.component(v, n.operands[0])
	if err != nil {
		return nil, err
	}
	return f.subscript(v, n)
}

func (f *Frame) subscript(v *Value, n *node) (*Value, error) {
	if n.text == "(" && !v.Type.Plain().Fortran {
		return nil, errors.New("functions can't be called from the debugger")
	}
	for _, subscript := range slices.Backward(n.operands[1:]) {
		i, err := f.whole(subscript)
		if err == nil {
			v, err = v.index(i)
		}
		if err != nil {
			return nil, err
		}
	}
	if inner := v.Type; n.text == "(" && inner.Kind == info.Array && v.descriptor != nil {
		return nil, errors.New("wrong number of subscripts")
	}
	return v, nil
}

func (f *Frame) unary(operator string, n *node) (*Value, error) {
	switch operator {
	case "!":
		holds, err := f.truth(n)
		return f.boolean(!holds), err
	case "-", "+", "~":
		v, err := f.operand(n)
		if err != nil {
			return nil, err
		}
		// -x is x * -1, +x is x * 1, and ~x is x ^ -1.
		factor := f.integer(builtinType("int"), uint64(2*truthValue(operator == "+")-1))
		return f.arithmetic(map[bool]string{true: "^", false: "*"}[operator == "~"], v, factor)
	}
	v, err := f.evaluate(n)
	switch {
	case err != nil:
		return nil, err
	case operator == "&":
		return v.pointer()
	case operator == "sizeof":
		size, err := v.size(0)
		return f.integer(builtinType("unsigned long"), uint64(size)), err
	case v.kind() == info.Array:
		return v.index(v.Type.Plain().Lower.Constant)
	case v.kind() != info.Pointer || v.Type.Plain().Elem.Plain().Kind == info.Void:
		return nil, errors.New("attempt to take contents of a non-pointer value")
	}
	return v.pointee(), nil
}

func (f *Frame) binary(n *node) (*Value, error) {
	left, err := f.operand(n.operands[0])
	if err != nil {
		return nil, err
	}
	right, err := f.operand(n.operands[1])
	if err != nil {
		return nil, err
	}
	if n.text == "+" && right.kind() == info.Pointer {
		left, right = right, left
	}
	if left.kind() == info.Pointer && (n.text == "+" || n.text == "-") {
		return f.pointerSum(n.text, left, right)
	}
	return f.arithmetic(n.text, left, right)
}

func (f *Frame) pointerSum(operator string, pointer, other *Value) (*Value, error) {
	address, errAddress := pointer.word()
	n, errOther := other.word()
	size, errSize := pointer.pointee().size(0)
	switch err := cmp.Or(errAddress, errOther, errSize); {
	case err != nil:
		return nil, err
	case other.kind() == info.Pointer && operator == "-":
		return f.integer(longType(), uint64(int64(address-n)/max(size, 1))), nil
	case other.kind() == info.Pointer || other.kind() == info.Float:
		return nil, errors.New("only an integer can be added to a pointer")
	case operator == "-":
		n = -n
	}
	return f.integer(pointer.Type, address+n*uint64(max(size, 1))), nil
}

// commonType follows C's usual arithmetic conversions.
func commonType(values ...*Value) *info.Type {
	order := []string{"int", "unsigned int", "long", "unsigned long", "float", "double"}
	rank := 0
	for _, v := range values {
		t := v.Type.Plain()
		wide, unsigned := truthValue(t.Bytes > 4), truthValue(!v.isSigned() && t.Bytes >= 4)
		if t.Kind == info.Float {
			rank = max(rank, 4+wide)
		} else {
			rank = max(rank, 2*wide+unsigned)
		}
	}
	return builtinType(order[rank])
}

func (f *Frame) arithmetic(operator string, left, right *Value) (*Value, error) {
	t := commonType(left, right)
	if operator == "<<" || operator == ">>" {
		t = commonType(left)
	}
	left, errLeft := left.convert(t)
	right, errRight := right.convert(t)
	if err := cmp.Or(errLeft, errRight); err != nil {
		return nil, err
	}
	// Converted values are in hand, and can be read.
	a, _ := left.word()
	b, _ := right.word()
	var truth, compared bool
	var err error
	switch t.Kind {
	case info.Float:
		x, _ := left.real()
		y, _ := right.real()
		if truth, compared = compare(operator, x, y); !compared {
			result, known := map[string]float64{"+": x + y, "-": x - y, "*": x * y, "/": x / y}[operator]
			if !known {
				err = fmt.Errorf("%s needs integers", operator)
			}
			return f.float(t, result), err
		}
	case info.Signed:
		if truth, compared = compare(operator, int64(a), int64(b)); !compared {
			result, err := calculate(operator, int64(a), int64(b))
			return f.integer(t, uint64(result)), err
		}
	default:
		if truth, compared = compare(operator, a, b); !compared {
			result, err := calculate(operator, a, b)
			return f.integer(t, result), err
		}
	}
	return f.boolean(truth), nil
}

func compare[T int64 | uint64 | float64](operator string, a, b T) (truth, isComparison bool) {
	truth, isComparison = map[string]bool{"==": a == b, "!=": a != b, "<": a < b, ">": a > b, "<=": a <= b, ">=": a >= b}[operator]
	return truth, isComparison
}

func calculate[T int64 | uint64](operator string, a, b T) (T, error) {
	switch {
	case (operator == "/" || operator == "%") && b == 0:
		return 0, errors.New("division by zero")
	case operator == "/":
		return a / b, nil
	case operator == "%":
		return a % b, nil
	}
	return map[string]T{"+": a + b, "-": a - b, "*": a * b, "&": a & b, "|": a | b, "^": a ^ b, "<<": a << uint64(b), ">>": a >> uint64(b)}[operator], nil
}
