// Package fsource prints random programs as Fortran. Where there are several ways to say a thing, the seed chooses. It has no state.
package fsource

import (
	_ "embed"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/testing/ompgen/program"
)

// prelude lacks its end, where a unit adds what fills and shows each type of array.
//
//go:embed prelude.inc
var prelude string

// Unit gives one source file. Its main program runs the programs in order, but for as many as
// its argument says to skip. Each is a module whose name has "prog" and its number in it.
func Unit(programs ...*program.Program) string {
	var modules, uses, calls, helpers strings.Builder
	var elems []program.Scalar
	for i, p := range programs {
		modules.WriteString("\n" + define(p, &elems))
		fmt.Fprintf(&uses, "  use prog%d_module\n", p.Seed)
		fmt.Fprintf(&calls, "  if (skip <= %d) call mark('%s%d')\n  if (skip <= %[1]d) call prog%[3]d(zero)\n", i, program.Mark, p.Seed)
	}
	for _, elem := range elems {
		shown := "a"
		if elem >= program.Logical {
			shown = loaded(elem, "a").text
		}
		scattered := value{text: fmt.Sprintf("shiftr(iand((seed + k) * %d_8, word), 8)", program.FillFactor)}
		fmt.Fprintf(&helpers, arrayHelpers, scalars[elem].suffix, scalars[elem].name, narrowed(elem, scattered), shown)
	}
	return prelude + helpers.String() + "end module\n" + modules.String() + fmt.Sprintf(mainProgram, uses.String(), calls.String())
}

const arrayHelpers = `
  subroutine fill_%[1]s(a, n, seed)
    integer :: n, seed, k
    %[2]s :: a(0:n - 1)
    do k = 0, n - 1
      a(k) = %[3]s
    end do
  end subroutine

  subroutine show_%[1]s(a, n, id)
    integer :: n, id
    %[2]s :: a(n)
    call show(id, transfer(%[4]s, [0_1]))
  end subroutine
`

const mainProgram = `
program random
  use prelude, only: mark
%s  implicit none
  character(8) :: argument
  integer :: skip, zero
  call get_command_argument(1, argument)
  read (argument, '(i8)') skip
  zero = command_argument_count() / 9
%send program
`

// Definitions gives the module that a program adds to a unit.
func Definitions(p *program.Program) string { return define(p, new([]program.Scalar)) }

func define(p *program.Program, elems *[]program.Scalar) string {
	m := &module{Program: p, elems: elems, uses: usesIn(p)}
	name := fmt.Sprint("prog", p.Seed)
	m.procedure(fmt.Sprintf("subroutine %s(%s)", name, local(p.Zero)), func(w *writer) {
		w.onHost = true
		w.dummy(p.Zero, spelling{}, true)
		w.attachGlobals()
		w.block(p.Body)
	})
	return folded(fmt.Sprintf("module %s_module\n  use prelude\n  implicit none\n  private\n  public :: %[1]s\n%scontains\n%send module\n",
		name, m.top.String(), m.procedures.String()))
}

// A module collects what one program defines.
type module struct {
	*program.Program
	top, procedures strings.Builder
	// elems has the types of the arrays that the unit fills and shows.
	elems *[]program.Scalar
	uses  map[*program.Var]use
	// defined has the names that top and procedures define.
	defined []string
	serial  int
}

// choice answers a question about something that has an ID. Shrinking the rest of the program does not change the answer.
func (m *module) choice(question string, id, answers int) int {
	sum := fnv.New64a()
	sum.Write(fmt.Append(nil, id, question, m.Seed, question))
	return int(sum.Sum64() >> 24 % uint64(answers))
}

// once calls define if a name is new, and gives the name.
func (m *module) once(name string, define func()) string {
	if !slices.Contains(m.defined, name) {
		m.defined = append(m.defined, name)
		define()
	}
	return name
}

func (m *module) fresh() int {
	m.serial++
	return m.serial
}

// procedure adds one that starts with no variables but the module's.
func (m *module) procedure(head string, body func(*writer)) {
	var text strings.Builder
	w := &writer{module: m, declarations: new([]string), text: &text, depth: 1, spellings: map[*program.Var]spelling{}}
	w.nested(body)
	fmt.Fprintf(&m.procedures, "  recursive %s\n", head)
	for _, declaration := range *w.declarations {
		fmt.Fprintf(&m.procedures, "    %s\n", declaration)
	}
	fmt.Fprintf(&m.procedures, "%s  end %s\n", text.String(), strings.Fields(head)[0])
}

// width is the most columns in a line of free form.
const width = 132

// folded continues long lines.
func folded(source string) string {
	var text strings.Builder
	for line := range strings.Lines(source) {
		start := line[:len(line)-len(strings.TrimLeft(line, " "))] + "    "
		if strings.Contains(line, "!$omp") {
			start = start[4:] + "!$omp& "
		}
		for len(line) > width {
			cut := strings.LastIndex(line[:width-2], " ")
			text.WriteString(line[:cut] + " &\n")
			line = start + line[cut+1:]
		}
		text.WriteString(line)
	}
	return text.String()
}
