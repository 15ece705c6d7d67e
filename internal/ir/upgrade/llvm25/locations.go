package llvm25

import (
	"cmp"
	"slices"

	"github.com/offcc/offcc/internal/ir/irtext"
)

// places is what the debug intrinsics of one function come to.
type places struct {
	// subprogram is the function's attachment.
	subprogram   string
	locations    map[*instruction]node
	declarations map[*instruction]*declaration
}

type declaration struct {
	address            *value
	variable, location node
}

// A frame is the function itself, or one copy of a body inlined into it.
type frame struct {
	// subprogram is nil for a function that has no descriptor.
	subprogram *descriptor
	node       node
	unit       *descriptor
	// caller is where the call was. It and inlinedAt are empty for the function itself.
	caller    *state
	inlinedAt node
	depth     int
	// inferred says that no func.start opened the frame, so no region.end will close it.
	inferred bool
	declared map[*descriptor]bool
}

// A state is what holds at a point of the code. The intrinsics change it as
// control passes them, whereas today each instruction has its own.
type state struct {
	*frame
	// block is the innermost open block, or nil.
	block *descriptor
	at    position
}

type placer struct {
	*debugInfo
	places
	// results has the function's instructions by name.
	results map[string]*instruction
	// started says that the function's own func.start has been passed.
	started bool
}

// place follows a function's control flow, and finds where each instruction is in the source.
func (info *debugInfo) place(f *function) places {
	p := &placer{debugInfo: info, places: places{locations: map[*instruction]node{}, declarations: map[*instruction]*declaration{}}, results: map[string]*instruction{}}
	var first *marker
	byName := map[string]*block{}
	for _, b := range f.blocks {
		byName[b.name] = b
		for _, i := range b.instructions {
			p.results[i.name], first = i, cmp.Or(first, info.source.markers[i])
		}
	}
	if first == nil {
		return places{}
	}
	outer := p.outerFrame(f, first)
	p.subprogram = "!dbg " + outer.node
	entries := map[*block]state{}
	for _, b := range flowOrder(f, byName) {
		s, reached := entries[b]
		if !reached {
			s = state{frame: outer}
		}
		for _, i := range b.instructions {
			s = p.step(s, i)
		}
		// A jump out of a scope passes no region.end, so where paths join, the outermost scope holds.
		for _, next := range successors(b, byName) {
			if other, ok := entries[next]; !ok || s.nesting() <= other.nesting() {
				entries[next] = s
			}
		}
	}
	return p.places
}

func (s state) nesting() int {
	nesting := s.depth * irtext.MaxDepth
	for d := s.block; d != nil && d.tag == tagBlock; d = d.refer("context") {
		nesting++
	}
	return nesting
}

func successors(b *block, byName map[string]*block) []*block {
	var blocks []*block
	for _, operand := range b.instructions[len(b.instructions)-1].operands {
		if next := byName[operand.text]; next != nil {
			blocks = append(blocks, next)
		}
	}
	return blocks
}

// flowOrder lists the blocks in reverse postorder, then those that can't be reached.
func flowOrder(f *function, byName map[string]*block) []*block {
	type visit struct {
		block *block
		next  []*block
	}
	var order []*block
	seen := map[*block]bool{f.blocks[0]: true}
	for stack := []*visit{{f.blocks[0], successors(f.blocks[0], byName)}}; len(stack) > 0; {
		top := stack[len(stack)-1]
		if len(top.next) == 0 {
			order, stack = append(order, top.block), stack[:len(stack)-1]
			continue
		}
		next := top.next[len(top.next)-1]
		if top.next = top.next[:len(top.next)-1]; !seen[next] {
			seen[next], stack = true, append(stack, &visit{next, successors(next, byName)})
		}
	}
	slices.Reverse(order)
	return append(order, slices.DeleteFunc(slices.Clone(f.blocks), func(b *block) bool { return seen[b] })...)
}

func (p *placer) outerFrame(f *function, first *marker) *frame {
	outer := &frame{subprogram: p.source.own[f], declared: map[*descriptor]bool{}}
	if outer.subprogram != nil {
		outer.node, outer.unit = p.node(outer.subprogram), p.home(outer.subprogram)
	} else {
		outer.unit = cmp.Or(first.position.unit, p.compiledUnit(nil, f.line))
		outer.node = p.add(p.definition(plainName(f), "", outer.unit, 0, p.signature(), "DIFlagArtificial", "", f.line))
	}
	return outer
}

func (p *placer) step(s state, i *instruction) state {
	m := p.source.markers[i]
	if m == nil {
		// The prologue has no location, which is how a breakpoint on the function gets past it.
		if s.at.unit != nil && i.opcode != "phi" || i.call != nil || i.opcode == "malloc" || i.opcode == "free" {
			p.locations[i] = p.share(p.location(s))
		}
		return s
	}
	switch m.intrinsic {
	case funcStart:
		if s.caller == nil && m.subject == s.subprogram && !p.started {
			p.started = true
			return s
		}
		return p.enter(s, m.subject, false, i.line)
	case regionStart:
		if m.subject.tag == tagBlock && s.subprogram != nil && m.subject.subprogram() == s.subprogram {
			s.block = m.subject
		}
	case regionEnd:
		return p.leave(s, m.subject)
	case stopPoint:
		s = p.frameAt(s, m.position, i.line)
		s.at = m.position
	case declare:
		return p.declare(s, m, i)
	}
	return s
}

// enter opens a frame for an inlined body.
func (p *placer) enter(s state, subprogram *descriptor, inferred bool, line int) state {
	if s.depth >= irtext.MaxDepth {
		p.fail(line, "inlined bodies are nested more than %d deep", irtext.MaxDepth)
		return s
	}
	// A body that has reached its closing brace calls nothing more.
	if s.inferred && s.at.line == p.source.lastLines[s.subprogram] && s.at.line > s.subprogram.line() {
		s = *s.caller
	}
	f := &frame{subprogram: subprogram, node: p.node(subprogram), unit: p.home(subprogram), caller: &s,
		inlinedAt: p.add("distinct " + p.location(s)), depth: s.depth + 1, inferred: inferred, declared: map[*descriptor]bool{}}
	return state{frame: f, at: position{unit: f.unit, line: subprogram.line()}}
}

// find gives the state of the innermost frame that matches.
func (s state) find(matches func(*frame) bool) (state, bool) {
	for !matches(s.frame) {
		if s.caller == nil {
			return s, false
		}
		s = *s.caller
	}
	return s, true
}

func (p *placer) leave(s state, region *descriptor) state {
	open, ok := s.find(func(f *frame) bool { return f.subprogram != nil && f.subprogram == region.subprogram() })
	switch {
	case !ok:
		return s
	case region.tag == tagBlock:
		if open.block = p.source.scope(region.refer("context")); open.block == open.subprogram {
			open.block = nil
		}
	case open.caller != nil:
		return *open.caller
	}
	return open
}

// frameAt chooses the frame for a stop point by its line. The inliner of LLVM 2.5
// left no other trace of a call, and that of 2.6 put region.end one stop too late.
func (p *placer) frameAt(s state, at position, line int) state {
	nearest := p.source.nearest(at)
	if open, ok := s.find(func(f *frame) bool { return p.source.holds(f.subprogram, at) }); ok {
		return open
	}
	if p.source.holds(nearest, at) {
		return p.enter(s, nearest, true, line)
	}
	open, _ := s.find(func(f *frame) bool { return !f.inferred })
	return open
}

func (p *placer) declare(s state, m *marker, i *instruction) state {
	variable, scope := m.subject, p.source.scope(m.subject)
	owner := s
	if scope != nil {
		var open bool
		owner, open = s.find(func(f *frame) bool { return f.subprogram == scope.subprogram() })
		if open && owner.inferred && owner.declared[variable] {
			// The same body has been inlined again.
			s, open = *owner.caller, false
		}
		if !open {
			s = p.enter(s, scope.subprogram(), true, i.line)
			owner = s
		}
	}
	address := p.storage(m.address)
	if owner.declared[variable] || address.kind == literal || p.err != nil {
		return s
	}
	owner.declared[variable] = true
	scopeNode := cmp.Or(p.node(scope), owner.node)
	p.declarations[i] = &declaration{address, p.localVariable(variable, scopeNode, scope != nil),
		p.share(record("DILocation", "line", decimal(variable.line()), "scope", scopeNode, "inlinedAt", owner.inlinedAt))}
	return s
}

// storage looks through the casts to the intrinsic's parameter type.
func (p *placer) storage(address *value) *value {
	for range irtext.MaxDepth {
		cast := p.results[address.text]
		if address.kind != localName || cast == nil || !cast.keepsAddress() {
			break
		}
		address = cast.operands[0]
	}
	return address.stripped()
}

func (p *placer) location(s state) string {
	scope, at := cmp.Or(p.node(s.block), s.node), s.at
	if at.unit == nil && s.subprogram != nil {
		at.line = s.subprogram.line()
	} else if at.unit != nil && at.unit != s.unit {
		scope = p.share(record("DILexicalBlockFile", "scope", scope, "file", p.file(at.unit), "discriminator", "0"))
	}
	return record("DILocation", "line", decimal(at.line), "column", when(at.column > 0, decimal(at.column)), "scope", scope, "inlinedAt", s.inlinedAt)
}
