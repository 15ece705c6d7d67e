package csource

import (
	"fmt"
	"strings"

	"github.com/offcc/offcc/internal/testing/ompgen/program"
)

func (w *writer) define(f *program.Func) string {
	name := w.global("f", f.ID)
	return w.once(name, func() string {
		body := w.function(func(w *writer) {
			w.line("u32 %s = %s;", w.declared(f.Result), w.declared(f.Param))
			w.block(f.Body)
			if f.Recursive {
				w.line("if (%s %% 4) %s += %s(%[1]s - 1);", local(f.Param), local(f.Result), name)
			}
			w.line("return %s;", local(f.Result))
		})
		return fmt.Sprintf("static u32 %s(u32 %s) {\n%s}\n", name, local(f.Param), body)
	})
}

// A signature is what a call passes.
type signature struct {
	parameters, arguments []string
	spellings             map[*program.Var]spelling
}

func (s *signature) add(v *program.Var, parameter, argument string, pointer bool) {
	s.parameters, s.arguments = append(s.parameters, parameter), append(s.arguments, argument)
	s.spellings[v] = spelling{local(v), pointer, true}
}

// signature passes what a body can't reach otherwise: to a lambda, only its copy and what stands for a global.
func (w *writer) signature(c *program.Call, lambda bool) signature {
	s := signature{spellings: map[*program.Var]spelling{}}
	for _, v := range (program.Block{c}).Free() {
		here, of := w.spell(v), w.typeName(v.Type)
		switch global := v.Home == program.Global; {
		case v == c.Copy || v.Home == program.Constant && !lambda:
			s.add(v, of+" "+local(v), w.object(v), false)
		case global && !here.private, lambda && !global:
		case c.Style == program.ByReference && !here.pointer:
			s.add(v, w.declarator(v.Type, "(&"+local(v)+")"), here.name, false)
		default:
			s.add(v, of+" *"+local(v), w.address(v), true)
		}
	}
	return s
}

func (w *writer) call(c *program.Call) {
	lambda := c.Style == program.Lambda || c.Style == program.LambdaToTemplate
	s := w.signature(c, lambda)
	parameters, arguments := strings.Join(s.parameters, ", "), strings.Join(s.arguments, ", ")
	result, assignment := "void", ""
	if c.Copy != nil && c.Returns {
		result, assignment = w.typeName(c.Copy.Type), w.object(c.Copy)+" = "
	}
	body := func(w *writer) {
		for v, spelling := range s.spellings {
			w.spellings[v] = spelling
		}
		if w.block(c.Body); assignment != "" {
			w.line("return %s;", local(c.Copy))
		}
	}
	if lambda {
		before, after := "", "("+arguments+")"
		if c.Style == program.LambdaToTemplate {
			before, after = "invoke(", strings.Join(append([]string{""}, s.arguments...), ", ")+")"
		}
		w.line("%s%s[&](%s) {", assignment, before, parameters)
		body(w.inner())
		w.line("}%s;", after)
		return
	}
	if parameters == "" {
		parameters = "void"
	}
	name, attribute := w.global("call", w.fresh()), ""
	if c.Style == program.NotInlined {
		attribute = "NOINLINE "
	}
	text := w.function(body)
	fmt.Fprintf(&w.top, "static %s%s %s(%s) {\n%s}\n", attribute, result, name, parameters, text)
	if c.Style == program.ThroughPointer {
		pointer := fmt.Sprint("f", w.fresh())
		w.line("__typeof__(%s) *volatile %s = %[1]s;", name, pointer)
		name = pointer
	}
	w.line("%s%s(%s);", assignment, name, arguments)
}

// launchLambda writes a loop over one array as a lambda that a template launches, as libraries do, if it is such a loop.
// The lambda is in the function if its index's ID is odd, and else at file scope.
func (w *writer) launchLambda(c *program.Construct) bool {
	free := program.Block{c}.Free()
	if len(free) != 1 || len(c.Clauses) != 1 || len(c.Loops) != 1 {
		return false
	}
	v, index := free[0], c.Loops[0].Index
	template := w.once(w.global("forall", 0), func() string {
		return fmt.Sprintf("template <class T, class F> void %s(T *p, int length, int n, F f) {\n"+
			"#pragma omp target teams distribute parallel for map(p[0 : length])\n"+
			"  for (int i = 0; i < n; i++) f(i, p);\n}\n", w.global("forall", 0))
	})
	lambda := fmt.Sprintf("[](i32 %s, %s *%s) {\n%s}", local(index), w.typeName(v.Type), local(v), w.function(func(w *writer) {
		w.declared(index)
		w.spellings[v] = spelling{name: local(v), pointer: true}
		w.block(c.Body)
	}))
	if index.ID%2 == 0 {
		name := w.global("lambda", index.ID)
		fmt.Fprintf(&w.top, "static auto %s = %s;\n", name, lambda)
		lambda = name
	}
	w.line("%s(%s, %d, %d, %s);", template, w.address(v), v.Type.Fields[0].Len, c.Loops[0].Count.Value, lambda)
	return true
}
