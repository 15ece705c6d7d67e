package instrument

import (
	"encoding/json"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/format/coverage"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// CountHostLines counts the lines of host IR just as a device's are counted, so that the two add up.
var CountHostLines = pass.Pass{Name: "count-host-lines", Run: countHostLines}

func countHostLines(u *pass.Unit) error {
	m := u.Module
	Mark(m, offload.CountLines)
	p, err := plan(m, u.Target, coverage.Host)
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

	// The runtime has the counters from before the user's constructors until after the destructors.
	addHook(m, "llvm.global_ctors", "__offcc_coverage_load", "__offcc_coverage_add", p.state, llvm.Int64(int64(len(p.counted))), ir.StringGlobal(m, string(text), 0))
	addHook(m, "llvm.global_dtors", "__offcc_coverage_unload", "__offcc_coverage_detach", p.state)
	return nil
}

// addHook defines a function that makes one call, and appends it to a list of constructors or destructors.
func addHook(m llvm.Module, list, name, callee string, args ...llvm.Value) {
	hook := m.AddFunction(name, llvm.Signature(llvm.Void()))
	b := llvm.AtEnd(hook.AddBlock("entry"))
	ir.CallNamed(b, m, callee, llvm.Void(), args...)
	b.Return()
	hook.SetLinkage(llvm.Internal)
	hook.AddAttrs(llvm.OnFunction, llvm.NewAttr("nounwind"), llvm.NewAttr("nosanitize_coverage"))

	const priority = 100
	ir.AddStructor(m, list, priority, hook)
}
