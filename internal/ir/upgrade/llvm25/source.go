package llvm25

import (
	"cmp"
	"slices"
	"sort"
	"strconv"

	"github.com/offcc/offcc/internal/ir/irtext"
)

const (
	funcStart   = "@llvm.dbg.func.start"
	stopPoint   = "@llvm.dbg.stoppoint"
	regionStart = "@llvm.dbg.region.start"
	regionEnd   = "@llvm.dbg.region.end"
	declare     = "@llvm.dbg.declare"
)

// A position is a place in the source. Its unit is nil if there is none.
type position struct {
	unit         *descriptor
	line, column int64
}

// A marker is a decoded call of a debug intrinsic.
type marker struct {
	intrinsic string
	// subject is the subprogram, block or variable.
	subject  *descriptor
	position position
	address  *value
}

// A sourceMap knows what the whole module says of where its functions lie in the source.
type sourceMap struct {
	*descriptors
	markers map[*instruction]*marker
	// own has the subprogram that describes each function.
	own map[*function]*descriptor
	// byFile has each file's subprograms by first line, and lastLines their ends, where known.
	byFile    map[*descriptor][]*descriptor
	lastLines map[*descriptor]int64
	// entered has the blocks that some region.start enters.
	entered map[*descriptor]bool
}

func newSourceMap(all *descriptors, m *Module, subprograms []*descriptor) *sourceMap {
	s := &sourceMap{all, map[*instruction]*marker{}, map[*function]*descriptor{}, map[*descriptor][]*descriptor{}, map[*descriptor]int64{}, map[*descriptor]bool{}}
	byName := map[string]*descriptor{}
	for _, d := range subprograms {
		if d.flag("definition") && d.line() > 0 {
			s.byFile[d.unit()] = append(s.byFile[d.unit()], d)
			byName[symbolName(d)] = d
		}
	}
	for _, list := range s.byFile {
		slices.SortStableFunc(list, func(a, b *descriptor) int { return cmp.Compare(a.line(), b.line()) })
	}
	defined := map[string]bool{}
	for _, f := range m.functions {
		defined[plainName(f)] = len(f.blocks) > 0
	}
	claimed := map[*descriptor]bool{}
	for _, f := range m.functions {
		markers := s.decodeMarkers(f)
		if len(markers) == 0 {
			continue
		}
		own := byName[plainName(f)]
		// The first func.start is another function's if that was inlined into one without debug information.
		if first := markers[0]; first.intrinsic == funcStart && (symbolName(first.subject) == plainName(f) || !defined[symbolName(first.subject)]) {
			own = first.subject
		}
		if own != nil && !claimed[own] {
			s.own[f], claimed[own] = own, true
			s.noteLastLine(own, markers)
		}
	}
	return s
}

func plainName(f *function) string { return irtext.Unquote(f.name[1:]) }

func symbolName(d *descriptor) string { return cmp.Or(d.text("linkage"), d.text("name")) }

// noteLastLine takes the stop point before a function's region.end for its closing brace.
func (s *sourceMap) noteLastLine(own *descriptor, markers []*marker) {
	var last position
	for _, m := range markers {
		if m.intrinsic == stopPoint {
			last = m.position
		} else if m.intrinsic == regionEnd && m.subject == own && last.unit == own.unit() && last.line >= own.line() {
			s.lastLines[own] = max(s.lastLines[own], last.line)
		}
	}
}

func (s *sourceMap) decodeMarkers(f *function) []*marker {
	var markers []*marker
	for _, b := range f.blocks {
		for _, i := range b.instructions {
			if !isDebugIntrinsic(i.callee()) {
				continue
			}
			if m := s.decodeMarker(i); m != nil {
				s.markers[i], markers = m, append(markers, m)
			}
		}
	}
	return markers
}

// decodeMarker returns nil for a call whose descriptor the optimiser has taken away.
func (s *sourceMap) decodeMarker(i *instruction) *marker {
	m, args := &marker{intrinsic: i.callee()}, i.call.parameters
	count := map[string]int{funcStart: 1, regionStart: 1, regionEnd: 1, declare: 2, stopPoint: 3}[m.intrinsic]
	if count == 0 || len(args) != count || i.name != "" {
		s.fail(i.line, "this call of %s is not in a form that LLVM 2.5 had", m.intrinsic)
		return nil
	}
	last := args[count-1].value
	if target := last.stripped(); target.kind == literal || s.globals[target.text] != nil && s.globals[target.text].value == nil {
		return nil
	}
	switch m.intrinsic {
	case funcStart:
		m.subject = s.expect(last, "a subprogram", tagSubprogram)
	case regionStart, regionEnd:
		m.subject = s.expect(last, "a subprogram or a block", tagSubprogram, tagBlock)
		s.entered[m.subject] = s.entered[m.subject] || m.intrinsic == regionStart
	case declare:
		m.subject, m.address = s.expect(last, "a variable", tagLocal, tagArgument, tagResult), args[0].value
	case stopPoint:
		m.subject = s.expect(last, "a compile unit", tagUnit)
		m.position = position{m.subject, s.coordinate(args[0].value, 32), s.coordinate(args[1].value, 16)}
	}
	if m.subject == nil {
		return nil
	}
	return m
}

// coordinate gives a line or a column, or 0 if it does not fit in today's bits.
func (s *sourceMap) coordinate(v *value, bits int) int64 {
	n, err := strconv.ParseInt(v.text, 10, 64)
	if err != nil {
		s.fail(v.line, "the line and column of a stop point must be constants")
	}
	if n < 0 || n >= 1<<bits {
		return 0
	}
	return n
}

// holds says whether a position may lie in a subprogram: after its first line,
// and before its end or, if that is not known, the next subprogram.
func (s *sourceMap) holds(d *descriptor, p position) bool {
	if d == nil || d.unit() != p.unit || p.line < d.line() {
		return false
	}
	if last := s.lastLines[d]; last > 0 && p.line <= last {
		return true
	}
	nearest := s.nearest(p)
	return s.lastLines[d] == 0 && nearest != nil && nearest.line() == d.line()
}

// nearest gives the last subprogram that starts at or before a position, or nil.
func (s *sourceMap) nearest(p position) *descriptor {
	list := s.byFile[p.unit]
	if after := sort.Search(len(list), func(i int) bool { return list[i].line() > p.line }); after > 0 {
		return list[after-1]
	}
	return nil
}

// scope gives the innermost subprogram or entered block among d and its
// contexts, or nil. A block with no code would hide its variables.
func (s *sourceMap) scope(d *descriptor) *descriptor {
	if d.subprogram() == nil {
		return nil
	}
	for d.tag != tagSubprogram && (d.tag != tagBlock || !s.entered[d]) {
		d = d.refer("context")
	}
	return d
}
