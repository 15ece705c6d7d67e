package instrument

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A site is an instruction to trace, with the one or two values to record.
type site struct {
	offload.TraceSite
	inst     llvm.Value
	operands []llvm.Value
}

func (p *probing) findSites(f *function) {
	for _, inst := range f.Instructions() {
		switch op := inst.Opcode(); {
		case op == llvm.ICmp && f.probes&offload.TraceCmp != 0:
			p.addCompare(f, inst)
		case op == llvm.Switch && f.probes&offload.TraceCmp != 0:
			p.addSwitch(inst)
		case op == llvm.Load && f.probes&offload.TraceLoads != 0:
			p.addAccess(offload.LoadSite, inst, inst.Operand(0), inst.Type())
		case op == llvm.Store && f.probes&offload.TraceStores != 0:
			p.addAccess(offload.StoreSite, inst, inst.Operand(1), inst.Operand(0).Type())
		}
	}
}

// integerBytes gives the size of the smallest callback that holds a type, or 0 if there is none.
func integerBytes(t llvm.Type) uint32 {
	if t.Kind() == llvm.IntKind {
		for bytes := 1; bytes <= 8; bytes *= 2 {
			if t.Bits() <= 8*bytes {
				return uint32(bytes)
			}
		}
	}
	return 0
}

func (p *probing) addCompare(f *function, inst llvm.Value) {
	x, y := inst.Operand(0), inst.Operand(1)
	if y.Kind() == llvm.ConstIntKind {
		x, y = y, x
	}
	s := site{offload.TraceSite{Kind: offload.CompareSite, Bytes: integerBytes(x.Type())}, inst, []llvm.Value{x, y}}
	if x.Kind() == llvm.ConstIntKind {
		s.Kind = offload.ConstCompareSite
		s.Graded = f.probes&offload.NearMisses != 0 && isByte(y) && (inst.Predicate() == llvm.Equal || inst.Predicate() == llvm.NotEqual)
	}
	if s.Bytes != 0 && y.Kind() != llvm.ConstIntKind && !asksRuntime(inst) {
		p.sites = append(p.sites, s)
	}
}

// isByte looks through C's promotion.
func isByte(v llvm.Value) bool {
	if v.Opcode() == llvm.ZExt || v.Opcode() == llvm.SExt {
		v = v.Operand(0)
	}
	return v.Type() == llvm.Int(8)
}

func (p *probing) addSwitch(inst llvm.Value) {
	value := inst.Operand(0)
	s := site{offload.TraceSite{Kind: offload.SwitchSite, Bytes: integerBytes(value.Type())}, inst, []llvm.Value{value}}
	if s.Bytes == 0 {
		return
	}
	for _, c := range inst.CaseValues() {
		signed, _ := c.Int()
		s.Cases = append(s.Cases, uint64(signed)&(^uint64(0)>>(64-value.Type().Bits())))
	}
	slices.Sort(s.Cases)
	// libFuzzer reads the last case without looking at their number.
	if len(s.Cases) > 0 {
		p.sites = append(p.sites, s)
	}
}

// addAccess leaves out a function's own variables, most of which will be registers.
func (p *probing) addAccess(kind offload.SiteKind, inst, address llvm.Value, t llvm.Type) {
	size := p.module.SizeOf(t)
	if slices.Contains([]uint64{1, 2, 4, 8, 16}, size) && ir.Base(address).Opcode() != llvm.Alloca {
		p.sites = append(p.sites, site{offload.TraceSite{Kind: kind, Bytes: uint32(size)}, inst, []llvm.Value{address}})
	}
}

func (p *probing) insertSites(trace llvm.Value) []offload.TraceSite {
	record := p.defineRecorder(trace)
	described := make([]offload.TraceSite, len(p.sites))
	for i, s := range p.sites {
		b := llvm.Before(s.inst)
		event := []llvm.Value{llvm.Int64(int64(i)), llvm.Int64(0), llvm.Int64(0)}
		for j, operand := range s.operands {
			if operand.Type().Kind() == llvm.PointerKind {
				operand = b.Convert(operand, ir.Ptr())
			}
			event[1+j] = b.Convert(operand, llvm.Int(64))
		}
		b.Call(record, event...)
		described[i] = s.TraceSite
		described[i].Source = p.sourceOf(s.inst)
	}
	return described
}

// defineRecorder writes the function that appends an event, within its site's quota and the trace's capacity.
func (p *probing) defineRecorder(trace llvm.Value) llvm.Value {
	word := llvm.Int(64)
	fn := p.module.AddFunction("__offcc_coverage_record", llvm.Signature(llvm.Void(), word, word, word))
	fn.SetLinkage(llvm.Internal)
	fn.AddAttrs(llvm.OnFunction, llvm.NewAttr("nounwind"))
	entry, claim, write, done := fn.AddBlock("entry"), fn.AddBlock("claim"), fn.AddBlock("write"), fn.AddBlock("done")
	event, cursor := fn.Params(), int64(len(p.counted))

	b := llvm.AtEnd(entry)
	runs := p.increment(b, b.Binary(llvm.Add, event[0], llvm.Int64(cursor+1)))
	b.Branch(b.Compare(llvm.UnsignedLess, runs, llvm.Int64(offload.SiteQuota)), claim, done)

	b = llvm.AtEnd(claim)
	row := p.increment(b, llvm.Int64(cursor))
	b.Branch(b.Compare(llvm.UnsignedLess, row, llvm.Int64(offload.TraceCapacity)), write, done)

	b = llvm.AtEnd(write)
	for i, value := range event {
		b.Store(value, b.GEP(llvm.Array(word, offload.EventWords), trace, row, llvm.Int64(int64(i))))
	}
	b.Jump(done)
	llvm.AtEnd(done).Return()
	return fn
}
