// Package csource prints random programs as C or C++. It has no state.
package csource

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/testing/ompgen/program"
)

//go:embed prelude.h
var prelude string

// Unit gives one translation unit for programs of one language. Its main runs them in order, but for as
// many as its argument says to skip. Each of a program's names at file scope has "prog" and its number in it.
func Unit(programs ...*program.Program) string {
	var definitions, calls strings.Builder
	var fillers []program.Scalar
	for i, p := range programs {
		definitions.WriteString("\n" + define(p, &fillers))
		fmt.Fprintf(&calls, "  if (skip <= %d) printf(\"%s%d\\n\"), fflush(0), prog%[3]d(zero), fflush(0);\n", i, program.Mark, p.Seed)
	}
	var fills strings.Builder
	for _, elem := range fillers {
		fmt.Fprintf(&fills, "static NOINLINE void fill_%s(%[1]s *p, int n, u32 seed) { while (n--) *p++ = %s; }\n",
			scalarName(elem), narrowed(elem, fmt.Sprintf("(seed++ * %du >> 8)", program.FillFactor)))
	}
	return fmt.Sprintf("%s%s%s\nint main(int argc, char **argv) {\n  int skip = argc > 1 ? atoi(argv[1]) : 0, zero = argc > 9;\n%s}\n",
		prelude, fills.String(), definitions.String(), calls.String())
}

// Definitions gives what a program adds to a unit.
func Definitions(p *program.Program) string { return define(p, new([]program.Scalar)) }

func define(p *program.Program, fillers *[]program.Scalar) string {
	u := &unit{Program: p, fillers: fillers}
	body := u.function(func(w *writer) {
		w.declared(p.Zero)
		w.block(p.Body)
	})
	return fmt.Sprintf("%sstatic NOINLINE void prog%d(i32 %s) {\n%s}\n", u.top.String(), p.Seed, local(p.Zero), body)
}

// A unit collects what one program has at file scope.
type unit struct {
	*program.Program
	top     strings.Builder
	fillers *[]program.Scalar
	// defined has the names that top defines.
	defined []string
	serial  int
}

func (u *unit) global(kind string, id int) string {
	return fmt.Sprintf("prog%d_%s%d", u.Seed, kind, id)
}

// once adds a definition to the file scope, unless it is there, and gives its name.
func (u *unit) once(name string, definition func() string) string {
	if !slices.Contains(u.defined, name) {
		u.defined = append(u.defined, name)
		text := definition()
		u.top.WriteString(text)
	}
	return name
}

func (u *unit) fresh() int {
	u.serial++
	return u.serial
}

// function gives the statements of a function, which starts with no variables but the globals.
func (u *unit) function(body func(*writer)) string {
	w := &writer{unit: u, text: &strings.Builder{}, depth: 1, spellings: map[*program.Var]spelling{}}
	body(w)
	return w.text.String()
}

func scalarName(s program.Scalar) string {
	return [...]string{"u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64"}[s]
}

func dimension(length int) string {
	if length == 0 {
		return ""
	}
	return fmt.Sprintf("[%d]", length)
}

// typeName gives the type of a variable, or of its elements if it is an array.
func (u *unit) typeName(t *program.Type) string {
	switch t.Form {
	case program.Bare:
		return scalarName(t.Fields[0].Elem)
	case program.Locks:
		return "omp_lock_t"
	case program.NestLocks:
		return "omp_nest_lock_t"
	case program.Addresses:
		return "Address"
	}
	name := u.global("S", t.ID)
	return u.once(name, func() string { return record(name, t) })
}

// isArray says whether the type's name alone gives its first element's address.
func isArray(t *program.Type) bool {
	return !t.Record() && t.Form != program.Pointers && t.Fields[0].Len > 0
}

func (u *unit) declarator(t *program.Type, name string) string {
	if isArray(t) {
		name += dimension(t.Fields[0].Len)
	}
	return u.typeName(t) + " " + name
}

// eachNumber gives code for each number of a record, which is %[1]s in it.
func eachNumber(t *program.Type, code string) string {
	var text strings.Builder
	for i, f := range t.Fields {
		member := fmt.Sprint("f", i)
		if f.Len > 0 {
			fmt.Fprintf(&text, " for (int k = 0; k < %d; k++)", f.Len)
			member += "[k]"
		}
		fmt.Fprintf(&text, " "+code+";", member)
	}
	return text.String()
}

func record(name string, t *program.Type) string {
	var text strings.Builder
	fmt.Fprintf(&text, "typedef struct %s {\n", name)
	for i, f := range t.Fields {
		switch t.Form {
		case program.Pointers:
			fmt.Fprintf(&text, "  %s *f%d;\n", scalarName(f.Elem), i)
		case program.SelfPointing:
			fmt.Fprintf(&text, "  %s own%d[%d], *f%[2]d = own%[2]d;\n", scalarName(f.Elem), i, f.Len)
		default:
			fmt.Fprintf(&text, "  %s f%d%s;\n", scalarName(f.Elem), i, dimension(f.Len))
		}
	}
	if t.Form == program.Class || t.Form == program.SelfPointing {
		fmt.Fprintf(&text, "  %s() {%s }\n", name, eachNumber(t, "%s = 0"))
		fmt.Fprintf(&text, "  %s(const %[1]s &o) { *this = o; }\n", name)
		fmt.Fprintf(&text, "  %s &operator=(const %[1]s &o) {%s return *this; }\n", name, eachNumber(t, "%s = o.%[1]s"))
	}
	fmt.Fprintf(&text, "} %s;\n", name)
	return text.String()
}

// merger gives the reduction that adds records. Their copies start as zeros.
func (u *unit) merger(t *program.Type) string {
	name, of := u.global("add", t.ID), u.typeName(t)
	return u.once(name, func() string {
		initializer := ""
		if u.Language == program.CPlusPlus && t.Form == program.Struct {
			initializer = " initializer(omp_priv = " + of + "())"
		}
		return fmt.Sprintf("static void %s(%s *out, %[2]s *in) {%s }\n#pragma omp declare reduction(%[1]s : %[2]s : %[1]s(&omp_out, &omp_in))%[4]s\n",
			name, of, eachNumber(t, "out->%s += in->%[1]s"), initializer)
	})
}
