// Package dwarf is offcc dwarf: it lists and verifies the debug information of GPU images.
//
// Its functions keep no state, and may be called concurrently.
package dwarf

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/debug/internal/info"
)

// readImages refuses a file with nothing to show.
func readImages(file string) ([]*info.Image, error) {
	images, err := info.ReadFile(file)
	switch {
	case err != nil:
		return nil, err
	case len(images) == 0:
		return nil, fmt.Errorf("%s has no linked AMDGPU or NVPTX image\nnote: give a program, a shared library, a .hsaco or a .ptx; -shared links objects into one", file)
	case !slices.ContainsFunc(images, func(m *info.Image) bool { return len(m.Rows)+len(m.Globals) > 0 }):
		return nil, fmt.Errorf("%s has no debug information in its device code\nnote: compile it with -g", file)
	}
	return images, nil
}

// List writes each kernel's variables, with type, address space and location.
// The file is a program, a shared library, an AMDGPU code object or PTX.
func List(w io.Writer, file string) error {
	images, err := readImages(file)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	for _, m := range images {
		l := lister{m, tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
		l.image()
		// A buffer takes every write.
		_ = l.table.Flush()
	}
	_, err = io.WriteString(w, info.Printable(text.String()))
	return err
}

type lister struct {
	*info.Image
	table *tabwriter.Writer
}

func (l lister) line(format string, args ...any) { _, _ = fmt.Fprintf(l.table, format+"\n", args...) }

func hasVariables(m *info.Image) bool {
	found := len(m.Globals) > 0
	for _, function := range m.Functions {
		function.Walk(func(s *info.Scope) { found = found || len(s.Variables) > 0 })
	}
	return found
}

func (l lister) image() {
	l.line("image %s", l.Arch)
	switch {
	case hasVariables(l.Image):
	case l.Vendor.LinesOnlyNote != "" && len(l.Rows) > 0:
		l.line("  lines only: %s", l.Vendor.LinesOnlyNote)
		return
	default:
		l.line("  no variables")
		return
	}
	l.variables("  globals", l.Globals)
	listed := map[*info.Scope]bool{}
	for _, k := range l.Kernels {
		l.line("  kernel %s: %d bytes shared, %d bytes private", k.Name, k.SharedBytes, k.PrivateBytes)
		for _, function := range functionsOf(l.Image, k) {
			listed[function] = true
			l.function(function, function)
		}
	}
	others := slices.DeleteFunc(slices.Clone(l.Functions), func(f *info.Scope) bool { return listed[f] })
	if len(others) > 0 {
		l.line("  called only through pointers")
	}
	for _, function := range others {
		l.function(function, function)
	}
}

// functionsOf lists the described functions that a kernel may run.
func functionsOf(m *info.Image, k *info.Kernel) []*info.Scope {
	var functions []*info.Scope
	for _, routine := range k.Reach() {
		if s := m.ScopeAt(routine.Low); s != nil {
			functions = append(functions, s.Outermost())
		}
	}
	return functions
}

// function lists the variables of a function or an inlined call, and then the calls inlined in it.
func (l lister) function(function, outermost *info.Scope) {
	var own []*info.Variable
	var inlined []*info.Scope
	function.Walk(func(s *info.Scope) {
		if s.Function() == function {
			own = append(own, s.Variables...)
		} else if s.IsFunction && s.Parent.Function() == function {
			inlined = append(inlined, s)
		}
	})
	heading := "    function " + function.Title()
	if function.Line != 0 {
		heading += fmt.Sprintf(" (%s:%d)", path.Base(function.File), function.Line)
	}
	if function != outermost {
		heading += fmt.Sprintf(", inlined at %s:%d", path.Base(function.CallFile), function.CallLine)
	} else if len(function.FrameBase) > 0 && l.StackScale != 0 {
		heading += ", frame at " + l.Format(function.FrameBase)
	}
	if !function.Wrapper {
		l.variables(heading, own)
	}
	for _, call := range inlined {
		l.function(call, outermost)
	}
}

func (l lister) variables(heading string, variables []*info.Variable) {
	variables = slices.DeleteFunc(slices.Clone(variables), (*info.Variable).IsHidden)
	if len(variables) == 0 {
		return
	}
	l.line("%s", heading)
	l.line("      variable\ttype\tspace\tpoints into\tlocation")
	for _, v := range variables {
		start := fmt.Sprintf("      %s\t%v", v.Name, v.Type)
		switch target := l.pointsInto(v.Type); {
		case v.Damage != nil:
			l.line("%s\t?\t%s\t%v", start, target, v.Damage)
		case len(v.Locations) == 0 && v.Constant != nil:
			l.line("%s\tvalue\t%s\ta constant", start, target)
		case len(v.Locations) == 0:
			l.line("%s\t-\t%s\toptimized out", start, target)
		default:
			for _, r := range v.Locations {
				where := l.Format(r.Expression)
				if r.High != ^uint64(0) {
					where = fmt.Sprintf("[%#x, %#x): %s", r.Low, r.High, where)
				}
				l.line("%s\t%s\t%s\t%s", start, l.spaces(v, r.Expression), target, where)
				start, target = "\t", ""
			}
		}
	}
}

func (l lister) pointsInto(t *info.Type) string {
	t = t.Plain()
	for depth := 0; t.Kind == info.Array && depth < info.MaxNesting; depth++ {
		t = t.Elem.Plain()
	}
	if t.Kind != info.Pointer && t.Kind != info.Reference {
		return "-"
	}
	if space, err := l.PointsInto(t); err == nil {
		return string(space)
	}
	return "?"
}

// spaces names what holds the parts of a variable.
func (l lister) spaces(v *info.Variable, location expr.Expression) string {
	places, err := l.Places(v, location)
	if err != nil {
		return "?"
	}
	var names []string
	for _, p := range places {
		name := map[expr.PartKind]string{expr.InMemory: string(p.Space), expr.InRegister: "register", expr.Implicit: "value", expr.PointerToImplicit: "value"}[p.Kind]
		if name != "" && !p.Followed && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, "+")
}
