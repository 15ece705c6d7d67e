// Package instrument adds coverage counters and traces to users' functions.
//
// On a device, Mark notes each compile's wishes on its functions, and AddProbes acts
// on them once OpenMP is lowered and before the libraries are linked. So the
// lowering sees the code that it would have seen anyway, the libraries stay
// unprobed, and the optimiser has merged no branch yet. Counters are 64-bit and
// atomic: racing bytes would give counts that vary from run to run, and wrap to
// zero in a team of 256.
//
// Like package llvm, it is for one goroutine.
package instrument

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/format/coverage"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
)

const (
	probesAttr = "offcc-probes"
	stateName  = "__offcc_coverage_state"
	traceName  = "__offcc_coverage_trace"
)

// Mark records on a module's functions what their compile asked for.
func Mark(m llvm.Module, probes offload.Probes) {
	if probes == 0 {
		return
	}
	for _, fn := range ir.Definitions(m) {
		own := probes
		if fn.Attr(llvm.OnFunction, "nosanitize_coverage") != 0 || fn.Attr(llvm.OnFunction, "disable_sanitizer_instrumentation") != 0 {
			own &= offload.CountLines
		}
		if fn.Linkage() != llvm.AvailableExternally && fn.Attr(llvm.OnFunction, "naked") == 0 {
			fn.AddAttrs(llvm.OnFunction, llvm.StringAttr(probesAttr, strconv.Itoa(int(own))))
		}
	}
}

// A function is a definition to instrument.
type function struct {
	llvm.Value
	probes offload.Probes
	// points are the blocks that SanitizerCoverage reports.
	points   map[llvm.Block]bool
	counters map[llvm.Block]int32
}

// A probing plans all the probes of a module, and then inserts them.
type probing struct {
	module    llvm.Module
	target    *target.Traits
	functions []*function
	// counted holds the block of each counter.
	counted []llvm.Block
	sites   []site
	lines   *lineMapper
	state   llvm.Value
}

// AddProbes instruments the marked functions. If there is anything to record, it
// describes that in the manifest, and adds the variables that the host must reach.
var AddProbes = pass.Pass{Name: "add-probes", When: func(u *pass.Unit) bool { return len(u.Probes) > 0 }, Run: addProbes}

func addProbes(u *pass.Unit) error {
	p, err := plan(u.Module, u.Target, coverage.Device)
	if err != nil || len(p.counted) == 0 {
		return err
	}
	described := &offload.Coverage{State: stateName, Counters: uint32(len(p.counted)), Functions: p.describeFunctions()}
	if !p.lines.isEmpty() {
		if described.Lines, err = json.Marshal(p.lines.Map); err != nil {
			return err
		}
	}
	p.state = p.addWords(stateName, len(p.counted)+1+len(p.sites))
	u.Variables = append(u.Variables, p.state)
	p.insertCounters()
	if len(p.sites) > 0 {
		trace := p.addWords(traceName, offload.TraceCapacity*offload.EventWords)
		u.Variables, described.Trace = append(u.Variables, trace), traceName
		described.Sites = p.insertSites(trace)
	}
	described.Files = p.lines.Files
	u.Manifest.Coverage = described
	return nil
}

func plan(m llvm.Module, t *target.Traits, side coverage.Side) (*probing, error) {
	p := &probing{module: m, target: t, lines: newLineMapper(side)}
	for _, fn := range m.Functions() {
		attr := fn.Attr(llvm.OnFunction, probesAttr)
		if attr == 0 || fn.IsDeclaration() {
			continue
		}
		probes, err := strconv.Atoi(attr.Text())
		if err != nil {
			return nil, fmt.Errorf("%s has the attribute %q=%q, which is for offcc's own use", ir.DescribeFunction(fn), probesAttr, attr.Text())
		}
		f := &function{Value: fn, probes: offload.Probes(probes), points: map[llvm.Block]bool{}, counters: map[llvm.Block]int32{}}
		fn.RemoveAttrs(llvm.OnFunction, probesAttr)
		if fn.SubprogramNode() == 0 {
			f.probes &^= offload.CountLines
		}
		if f.probes&(offload.ProbeLevels|offload.CountLines) == 0 {
			continue
		}
		if err := p.planFunction(f); err != nil {
			return nil, err
		}
	}
	p.lines.finish()
	return p, nil
}

func (p *probing) planFunction(f *function) error {
	p.functions = append(p.functions, f)
	f.admitSideEffects()
	switch {
	case f.probes&offload.ProbeBB != 0:
		f.addPoints(f.Blocks())
	case f.probes&offload.ProbeFunc != 0:
		f.addPoints(f.Blocks()[:1])
	}
	countsLines := f.probes&offload.CountLines != 0
	if countsLines || f.probes&offload.ProbeEdge != 0 {
		// Each way out of a branch then has a block of its own, whose count is the edge's.
		if err := f.RunPasses("break-crit-edges"); err != nil {
			return err
		}
	}
	if f.probes&offload.ProbeEdge != 0 {
		f.addPoints(f.Blocks())
	}
	for _, block := range f.Blocks() {
		if f.points[block] || countsLines && canRun(block) {
			f.counters[block] = int32(len(p.counted))
			p.counted = append(p.counted, block)
		}
	}
	if countsLines {
		p.lines.add(f)
	}
	if f.probes&offload.ProbeLevels != 0 {
		p.findSites(f)
	}
	return nil
}

// admitSideEffects keeps the optimiser from dropping or merging calls of a function declared const or pure.
func (f *function) admitSideEffects() {
	for _, v := range append(ir.CallsOf(f.Value), f.Value) {
		v.RemoveAttrs(llvm.OnFunction, "memory", "speculatable")
	}
}

func (f *function) addPoints(blocks []llvm.Block) {
	for _, block := range blocks {
		f.points[block] = canRun(block)
	}
}

// canRun is false for a block that only says that it is never reached.
func canRun(block llvm.Block) bool {
	return start(block).Opcode() != llvm.Unreachable || block == block.Function().Entry()
}

// start is the first place in a block where code may be added.
func start(block llvm.Block) llvm.Value {
	if fn := block.Function(); block == fn.Entry() {
		return ir.AfterAllocas(fn)
	}
	first := block.First()
	for first.Opcode() == llvm.Phi || first.Opcode() == llvm.LandingPad {
		first = first.Next()
	}
	return first
}

// addWords defines a zeroed array in global memory.
func (p *probing) addWords(name string, count int) llvm.Value {
	space := target.Generic
	if p.target.GPU {
		space = target.Global
	}
	words := p.module.AddGlobal(name, llvm.Array(llvm.Int(64), uint64(count)), space)
	words.SetInitializer(llvm.Null(words.ValueType()))
	words.SetAlign(8)
	words.SetExternallyInitialized()
	return words
}

// increment adds 1 to a word of the state, and gives its old value.
func (p *probing) increment(b llvm.Builder, index llvm.Value) llvm.Value {
	old := b.Increment(b.GEP(llvm.Int(64), p.state, index))
	if p.target.DeviceScope != "" {
		old.SetScope(p.target.DeviceScope)
	}
	return old
}

func (p *probing) insertCounters() {
	for i, block := range p.counted {
		p.increment(llvm.Before(start(block)), llvm.Int64(int64(i)))
	}
}

func (p *probing) describeFunctions() []offload.ProbedFunction {
	probed := slices.DeleteFunc(slices.Clone(p.functions), func(f *function) bool { return f.probes&offload.ProbeLevels == 0 })
	numbers := map[llvm.Value]int32{}
	for i, f := range probed {
		numbers[f.Value] = int32(i)
	}
	var described []offload.ProbedFunction
	for _, f := range probed {
		described = append(described, offload.ProbedFunction{Name: strings.ToValidUTF8(f.Name(), "?"),
			Probes: f.probes &^ offload.CountLines, Blocks: p.describeBlocks(f, numbers)})
	}
	return described
}

func (p *probing) describeBlocks(f *function, functions map[llvm.Value]int32) []offload.ProbedBlock {
	blocks, flow := f.Blocks(), f.probes&offload.ControlFlow != 0
	numbers := map[llvm.Block]int32{}
	for i, block := range blocks {
		numbers[block] = int32(i)
	}
	var described []offload.ProbedBlock
	for _, block := range blocks {
		d := offload.ProbedBlock{Counter: offload.NoCounter, Source: p.sourceOf(block.Instructions()...)}
		if f.points[block] {
			d.Counter = f.counters[block]
		}
		if flow {
			for _, successor := range block.Successors() {
				d.Successors = append(d.Successors, numbers[successor])
			}
			d.Callees = callees(block, functions)
		}
		if flow || f.points[block] {
			described = append(described, d)
		}
	}
	return described
}

// sourceOf gives the first line that any of some instructions has.
func (p *probing) sourceOf(instructions ...llvm.Value) offload.SourceLine {
	for _, inst := range instructions {
		if place := inst.Place(); place.Line != 0 {
			return offload.SourceLine{File: uint32(p.lines.locate(place).File), Line: uint32(place.Line)}
		}
	}
	return offload.SourceLine{}
}

// callees lists the probed functions that a block calls.
func callees(block llvm.Block, functions map[llvm.Value]int32) []int32 {
	var list []int32
	for _, inst := range block.Instructions() {
		if op := inst.Opcode(); op != llvm.Call && op != llvm.Invoke {
			continue
		}
		callee := ir.Strip(inst.Callee())
		if number, ok := functions[callee]; ok {
			list = append(list, number)
		} else if !callee.IsConstant() && callee.Kind() != llvm.InlineAsmKind {
			list = append(list, offload.IndirectCallee)
		}
	}
	return list
}
