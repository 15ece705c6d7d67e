package openmp

import (
	"math"
	"slices"
	"strconv"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// leagueAttr marks a parameter of a teams region that points to a variable which all teams share. Its value is the size,
// or one of the two below.
const leagueAttr = "offcc-league"

const variableLength, immovable = 0, math.MaxInt64

// ShareInLeague gives all of a launch's teams one copy of each variable that ShareCaptures has marked.
var ShareInLeague = pass.Pass{Name: "share-in-league", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	m := u.Module
	for _, teams := range ir.Definitions(m) {
		for i := range teams.Params() {
			mark := teams.Attr(llvm.OnParam(i), leagueAttr)
			if mark == 0 {
				continue
			}
			size, _ := strconv.ParseInt(mark.Text(), 10, 64)
			teams.RemoveAttrs(llvm.OnParam(i), leagueAttr)
			for _, call := range ir.CallsOf(teams) {
				if !makeGeneric(call.Function()) {
					return pass.Errorf(call, "starts teams that share a variable, but is no kernel")
				}
				b, own := llvm.Before(call), call.Operand(i)
				bytes := llvm.Int64(size)
				if size == variableLength {
					bytes = bytesOf(b, ir.Strip(own))
				}
				if size == immovable || bytes == 0 {
					return pass.Errorf(call, "has teams that talk through a private variable of the target construct, which has a constructor or a large alignment\n"+
						"note: map the variable")
				}
				shared := ir.CallNamed(b, m, "__offcc_join_league", ir.Ptr(), b.Convert(own, ir.Ptr()), bytes, llvm.Int32(int64(i)))
				call.SetOperand(i, b.Convert(shared, own.Type()))
				ir.CallNamed(llvm.Before(call.Next()), m, "__offcc_leave_league", llvm.Void(), shared)
			}
		}
	}
	return nil
}}

// bytesOf computes the size of a local, globalised or not. It gives 0 for any other value.
func bytesOf(b llvm.Builder, local llvm.Value) llvm.Value {
	switch {
	case local.Opcode() == llvm.Alloca:
		each := local.Function().Module().SizeOf(local.AllocatedType())
		return b.Binary(llvm.Mul, b.Convert(local.Operand(0), llvm.Int(64)), llvm.Int64(int64(each)))
	case local.CalleeName() == allocShared:
		return local.Operand(0)
	}
	return 0
}

// makeGeneric has one thread of each team run a kernel's own code.
func makeGeneric(kernel llvm.Value) bool {
	calls := ir.Select(kernel, llvm.Call)
	i := slices.IndexFunc(calls, func(call llvm.Value) bool { return call.CalleeName() == kernelStart })
	if i < 0 {
		// Under -g, the split leaves that code in a function of its own.
		callers := ir.CallsOf(kernel)
		return len(callers) == 1 && callers[0].Function().CallConv().IsKernel() && makeGeneric(callers[0].Function())
	}
	if _, err := readConfig(calls[i]); err != nil {
		return false
	}
	environment := ir.Strip(calls[i].Operand(0))
	content := environment.Initializer()
	environment.SetInitializer(content.WithElement(0, content.Element(0).WithElement(configMode, llvm.ConstInt(llvm.Int(8), genericMode))))
	return true
}
