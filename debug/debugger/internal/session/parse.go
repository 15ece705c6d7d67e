package session

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxExpressionBytes bounds an expression, and so the depth of its tree.
const maxExpressionBytes = 4096

// A node is an operator with its operands, or else a name or a literal.
type node struct {
	// text is the token. A cast's is the type's name.
	text     string
	operands []*node
	isCast   bool
}

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:0[xX][0-9a-fA-F]+[uUlL]*|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[uUlLfF]*|'(?:[^'\\]|\\[^']+|\\')'|` +
		`[$\pL_](?:[$\pL\d_]|::)*|->|<<|>>|[<>=!/]=|&&|\|\||[-+*/%&|^~!<>=@?:.,()\[\]])`)
})

// binaryLevels has C's operators and gdb's @, loosest first.
var binaryLevels = [...]string{"||", "&&", "|", "^", "&", "== != /=", "< > <= >=", "<< >>", "@", "+ -", "* / %"}

// A parser's first error sticks, and leaves it no tokens.
type parser struct {
	tokens []string
	err    error
}

// parse reads an expression of C, with Fortran's a(i, j) and a%b.
func parse(text string) (*node, error) {
	if len(text) > maxExpressionBytes {
		return nil, fmt.Errorf("the expression passes the limit of %d bytes", maxExpressionBytes)
	}
	var p parser
	for text = strings.TrimSpace(text); text != ""; {
		token := tokenPattern().FindString(text)
		if token == "" {
			return nil, fmt.Errorf("invalid character %q in expression", []rune(text)[0])
		}
		p.tokens, text = append(p.tokens, token), strings.TrimSpace(text[len(token):])
	}
	tree := p.assignment()
	if len(p.tokens) > 0 {
		p.fail()
	}
	return tree, p.err
}

func (p *parser) fail() {
	if p.err == nil && len(p.tokens) == 0 {
		p.err = errors.New("a syntax error in expression, at its end")
	} else if p.err == nil {
		p.err = fmt.Errorf("a syntax error in expression, near `%s'", strings.Join(p.tokens, " "))
	}
	p.tokens = nil
}

// accept takes the next token if it is one of the choices, which spaces separate.
func (p *parser) accept(choices string) string {
	if len(p.tokens) == 0 || !slices.Contains(strings.Fields(choices), p.tokens[0]) {
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *parser) expect(token string) {
	if p.accept(token) == "" {
		p.fail()
	}
}

func operation(operator string, operands ...*node) *node {
	return &node{text: operator, operands: operands}
}

func (p *parser) assignment() *node {
	left := p.binary(0)
	switch p.accept("= ?") {
	case "=":
		return operation("=", left, p.assignment())
	case "?":
		yes := p.assignment()
		p.expect(":")
		return operation("?", left, yes, p.assignment())
	}
	return left
}

func (p *parser) binary(level int) *node {
	if level == len(binaryLevels) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for operator := p.accept(binaryLevels[level]); operator != ""; operator = p.accept(binaryLevels[level]) {
		left = operation(strings.Replace(operator, "/=", "!=", 1), left, p.binary(level+1))
	}
	return left
}

func (p *parser) unary() *node {
	if operator := p.accept("- + ! ~ * & sizeof"); operator != "" {
		return operation(operator, p.unary())
	}
	if end := slices.Index(p.tokens, ")"); end > 1 && p.tokens[0] == "(" {
		if name := strings.Join(p.tokens[1:end], " "); builtinType(strings.TrimRight(name, " *")) != nil {
			p.tokens = p.tokens[end+1:]
			return &node{text: name, operands: []*node{p.unary()}, isCast: true}
		}
	}
	for n := p.primary(); ; {
		switch p.accept("[ ( . ->") {
		case "[":
			n = operation("[", n, p.assignment())
			p.expect("]")
		case "(":
			n = operation("(", n, p.assignment())
			for p.accept(",") != "" {
				n.operands = append(n.operands, p.assignment())
			}
			p.expect(")")
		case "":
			return n
		default:
			n = operation(".", n, p.leaf())
		}
	}
}

func (p *parser) primary() *node {
	if p.accept("(") == "" {
		return p.leaf()
	}
	n := p.assignment()
	p.expect(")")
	return n
}

func (p *parser) leaf() *node {
	if len(p.tokens) == 0 || strings.Trim(p.tokens[0], "-+*/%&|^~!<>=@?:.,()[]") == "" {
		p.fail()
		return &node{}
	}
	n := &node{text: p.tokens[0]}
	p.tokens = p.tokens[1:]
	return n
}
