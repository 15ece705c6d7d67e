package csource

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/testing/ompgen/program"
)

func (w *writer) block(b program.Block) {
	for _, s := range b {
		w.statement(s)
	}
}

// braces writes what comes before a scope's brace, and the scope.
func (w *writer) braces(head string, body func(*writer)) {
	w.line("%s", strings.TrimSpace(head+" {"))
	body(w.inner())
	w.line("}")
}

func (w *writer) scope(head string, b program.Block) { w.braces(head, func(w *writer) { w.block(b) }) }

func (w *writer) statement(s program.Stmt) {
	switch s := s.(type) {
	case *program.Declare:
		w.declare(s)
	case *program.Fill:
		for i, f := range s.Var.Type.Fields {
			if !slices.Contains(*w.fillers, f.Elem) {
				*w.fillers = append(*w.fillers, f.Elem)
			}
			w.line("fill_%s(%s, %d, %d);", scalarName(f.Elem), w.start(s.Var, i), f.Count(), s.Seed+uint32(i))
		}
	case *program.Show:
		for i, f := range s.Var.Type.Fields {
			w.line("show(%d, %s, %d);", s.Var.ID, w.start(s.Var, i), f.Count()*f.Elem.Size())
		}
	case *program.Assign:
		w.line("%s = %s;", w.place(s.Place), narrowed(s.Place.Elem(), w.expr(s.Value)))
	case *program.Update:
		w.update(s)
	case *program.If:
		if w.scope("if ("+w.bare(s.Cond)+")", s.Then); len(s.Else) > 0 {
			w.scope("else", s.Else)
		}
	case *program.Serial:
		w.scope(w.loop(s.Loop), s.Body)
	case *program.Call:
		w.call(s)
	case *program.Alias:
		w.braces("", func(w *writer) {
			slot := fmt.Sprint("a", w.fresh())
			w.line("Address %s;", slot)
			w.publish(s.Var, slot, s.Route)
			w.fetch(s.Var, slot, s.Route)
			w.block(s.Body)
		})
	case *program.Exchange:
		w.braces("", func(w *writer) {
			table := w.spell(s.Table).name
			w.publish(s.Var, table+"[omp_get_thread_num()]", s.Route)
			w.line("#pragma omp barrier")
			w.fetch(s.Var, table+"[(omp_get_thread_num() + 1) % omp_get_num_threads()]", s.Route)
			w.block(s.Body)
			w.line("#pragma omp barrier")
		})
	case *program.WithLocks:
		w.declare(&program.Declare{Var: s.Var})
		const each = "for (int k = 0; k < %d; k++) omp_%s_%s(%s + k);"
		w.line(each, s.Var.Type.Fields[0].Len, "init", lockName(s.Var), local(s.Var))
		w.block(s.Body)
		w.line(each, s.Var.Type.Fields[0].Len, "destroy", lockName(s.Var), local(s.Var))
	case *program.Critical:
		w.line("#pragma omp critical%s", []string{"", "(one)", "(other)"}[s.Name])
		w.scope("", s.Body)
	case *program.Locked:
		w.locked(s)
	case *program.Barrier:
		w.line("#pragma omp barrier")
	case *program.Motion:
		w.motion(s)
	case *program.Construct:
		w.construct(s)
	}
}

// start gives the address of a field's first number.
func (w *writer) start(v *program.Var, field int) string {
	if v.Type.Fields[field].Len == 0 {
		return "&" + w.field(v, field)
	}
	return w.field(v, field)
}

func (w *writer) declare(d *program.Declare) {
	t := d.Var.Type
	allocated := func(f program.Field) string {
		return fmt.Sprintf("(%s *)__builtin_malloc(%d)", scalarName(f.Elem), f.Count()*f.Elem.Size())
	}
	switch name := local(d.Var); {
	case d.Value != nil:
		w.line("%s = %s;", w.declarator(t, name), narrowed(t.Fields[0].Elem, w.expr(d.Value)))
	case d.Var.Home == program.Heap:
		w.line("%s *%s = %s;", w.typeName(t), name, allocated(t.Fields[0]))
		w.spellings[d.Var] = spelling{name: name, pointer: true}
		return
	case t.Form == program.Pointers:
		var arrays []string
		for _, f := range t.Fields {
			arrays = append(arrays, allocated(f))
		}
		w.line("%s = {%s};", w.declarator(t, name), strings.Join(arrays, ", "))
	default:
		w.line("%s;", w.declarator(t, name))
	}
	w.declared(d.Var)
}

func (w *writer) update(u *program.Update) {
	place, value := w.place(u.Place), narrowed(u.Place.Elem(), w.expr(u.Value))
	text, clause := fmt.Sprintf("%s %s= %s;", place, operators[u.Op], value), ""
	if u.Op == program.Min || u.Op == program.Max {
		name, order := fmt.Sprint("t", w.fresh()), "<"
		if u.Op == program.Min {
			order = ">"
		}
		w.line("%s %s = %s;", scalarName(u.Place.Elem()), name, value)
		text, clause = fmt.Sprintf("if (%s %s %s) { %[1]s = %[3]s; }", place, order, name), " compare"
	}
	if u.Capture != nil {
		text, clause = fmt.Sprintf("{ %s = %s; %s }", w.object(u.Capture), place, text), clause+" capture"
	}
	if u.Atomic == program.SeqCst {
		clause += " seq_cst"
	}
	if u.Atomic != program.NotAtomic {
		w.line("#pragma omp atomic%s", clause)
	}
	w.line("%s", text)
}

func lockName(v *program.Var) string {
	if v.Type.Form == program.NestLocks {
		return "nest_lock"
	}
	return "lock"
}

func (w *writer) locked(l *program.Locked) {
	kind, lock, library := lockName(l.Lock.Var), w.place(l.Lock), "omp_"
	switch l.Style {
	case program.InGuardObject:
		w.braces("", func(w *writer) {
			w.line("Guard<omp_%s_t, set_%[1]s, unset_%[1]s> guard(&%s);", kind, lock)
			w.block(l.Body)
		})
		return
	case program.InHelpers:
		library = ""
	}
	w.line("%sset_%s(&%s);", library, kind, lock)
	w.block(l.Body)
	w.line("%sunset_%s(&%s);", library, kind, lock)
}

// chain is more pointers than an analysis with a limit is likely to follow.
const chain = 10

// publish stores a variable's address in an Address.
func (w *writer) publish(v *program.Var, slot string, route program.Route) {
	address := w.address(v)
	switch route {
	case program.AsPointer:
		w.line("%s.p = %s;", slot, address)
	case program.AsInteger:
		w.line("%s.n = (u64)%s + 24;", slot, address)
	case program.ByAtomic:
		w.line("__atomic_store_n(&%s.p, (void *)%s, __ATOMIC_RELAXED);", slot, address)
	case program.ByMemcpy:
		w.line("{ void *p = %s; __builtin_memcpy(&%s, &p, sizeof p); }", address, slot)
	case program.ByCall:
		w.line("put_address(&%s, %s);", slot, address)
	case program.ByChain:
		var links []string
		for range chain {
			link := fmt.Sprint("c", w.fresh())
			links, address = append(links, fmt.Sprintf("*%s = %s", link, address)), "&"+link
		}
		w.line("void %s;", strings.Join(links, ", "))
		w.line("%s.p = %s;", slot, address)
	}
}

// fetch makes the rest of the scope reach a variable through what publish stored.
func (w *writer) fetch(v *program.Var, slot string, route program.Route) {
	address := slot + ".p"
	switch route {
	case program.AsInteger:
		address = "(" + slot + ".n - 24)"
	case program.ByAtomic:
		address = fmt.Sprintf("__atomic_load_n(&%s, __ATOMIC_RELAXED)", address)
	case program.ByCall:
		address = fmt.Sprintf("get_address(&%s)", slot)
	case program.ByChain:
		address = strings.Repeat("*(void **)", chain) + address
	}
	name := fmt.Sprintf("%s_%d", local(v), w.fresh())
	w.line("%s *%s = (%[1]s *)%[3]s;", w.typeName(v.Type), name, address)
	w.spellings[v] = spelling{name, true, true}
}
