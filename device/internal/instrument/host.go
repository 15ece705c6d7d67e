package instrument

import (
	"encoding/json"
	"fmt"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/format/coverage"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// hooks lists the functions that hand a module's counters to the runtime, and take
// them back before it is unloaded. The linker appends them to the module's own lists.
const hooks = `
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 100, ptr @__offcc_coverage_load, ptr null }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 100, ptr @__offcc_coverage_unload, ptr null }]
declare void @__offcc_coverage_load()
declare void @__offcc_coverage_unload()
`

// Host counts the lines of a host module just as a device's are counted, so that the two add up.
func Host(m llvm.Module) error {
	Mark(m, offload.CountLines)
	p, err := plan(m, target.CPU(m.Triple()), coverage.Host)
	if err != nil || p.lines.isEmpty() {
		return err
	}
	text, err := json.Marshal(p.lines.Map)
	if err != nil {
		return err
	}
	p.state = p.addWords(stateName, len(p.counted))
	p.state.SetLinkage(llvm.Internal)
	p.insertCounters()

	lists, err := llvm.Parse([]byte(hooks), "coverage hooks")
	if err != nil {
		return err
	}
	lists.CopyTarget(m)
	if err := m.Link(lists); err != nil {
		return err
	}
	defineHook(m, "__offcc_coverage_load", "__offcc_coverage_add", p.state, llvm.Int64(int64(len(p.counted))), ir.StringGlobal(m, string(text), 0))
	defineHook(m, "__offcc_coverage_unload", "__offcc_coverage_detach", p.state)
	if err := m.Verify(); err != nil {
		return fmt.Errorf("internal error: counting lines made invalid IR: %w", err)
	}
	return nil
}

func defineHook(m llvm.Module, name, callee string, args ...llvm.Value) {
	hook := m.Function(name)
	b := llvm.AtEnd(hook.AddBlock("entry"))
	ir.CallNamed(b, m, callee, llvm.Void(), args...)
	b.Return()
	hook.SetLinkage(llvm.Internal)
	hook.AddAttrs(llvm.OnFunction, llvm.NewAttr("nounwind"), llvm.NewAttr("nosanitize_coverage"))
}
