package link

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// InlineVariables has code reach each variable that other libraries may define too, such as an inline one, through
// a pointer. The runtime aims that at the first library's, so that the device has one variable, as the host does.
var InlineVariables = pass.Pass{Name: "inline-variables", Run: func(u *pass.Unit) error {
	m, pointers := u.Module, map[llvm.Value]llvm.Value{}
	a := newAddresses(m, "offcc.inline_variables", func(b llvm.Builder, variable llvm.Value) llvm.Value {
		address := b.Load(variable.Type(), pointers[variable])
		address.Tag("invariant.load")
		return address
	})
	var variables []llvm.Value
	for _, export := range ir.Exports(m) {
		if v := m.Global(export.Name); v != 0 && pointers[v] == 0 && export.Flags&(ir.IndirectFlag|ir.TableFlag) == 0 && mayBeShared(u, v) {
			pointer := m.AddGlobal(v.Name()+offload.SharedSuffix, v.Type(), v.Type().Space())
			pointer.SetInitializer(v)
			pointer.SetExternallyInitialized()
			ir.AddExport(m, ir.Export{Name: pointer.Name()})
			pointers[v], a.holders[pointer], variables = pointer, true, append(variables, v)
			a.mark(v)
		}
	}
	if len(variables) == 0 {
		return nil
	}
	a.translateAll(u.Target.GlobalSpace)
	// The first library has run the variable's constructor, and will run its destructor.
	for _, v := range variables {
		if guard := guardOf(v); guard != 0 {
			b := llvm.Before(a.constructorEnd())
			borrowed := b.Compare(llvm.NotEqual, a.translate(b, v), v)
			b.Store(b.Convert(borrowed, llvm.Int(8)), guard)
		}
	}
	return nil
}}

func mayBeShared(u *pass.Unit, v llvm.Value) bool {
	space := v.Type().Space()
	return slices.Contains([]llvm.Linkage{llvm.LinkOnceODR, llvm.WeakODR, llvm.Weak}, v.Linkage()) && !v.IsReadOnly() && !v.IsThreadLocal() &&
		(space == 0 || space == u.Target.GlobalSpace) && !strings.HasSuffix(v.Name(), ir.ReferenceSuffix) && !strings.HasPrefix(v.Name(), "_Q")
}

// guardOf gives the flag which says that a variable has been constructed, or 0.
func guardOf(v llvm.Value) llvm.Value {
	name, mangled := strings.CutPrefix(v.Name(), "_Z")
	if !mangled {
		name = fmt.Sprint(len(name), name)
	}
	return v.Module().Global("_ZGV" + name)
}
