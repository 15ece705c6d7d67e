package compat

import (
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// LoopSteps keeps a stride from carrying a counter past its type's range, which
// the front ends' code allows in loops of nearly that many trips. No loop lasts
// long enough to bring a thread's 64-bit counter there.
var LoopSteps = pass.Pass{Name: "saturate-loop-steps", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	m := u.Module
	for _, init := range ir.Calls(m, append(ir.LoopVariants(openmp.TeamsInit), openmp.ThreadsInit+"_4", openmp.ThreadsInit+"_4u")...) {
		operation := "llvm.sadd.sat."
		if strings.HasSuffix(init.CalleeName(), "u") {
			operation = "llvm.uadd.sat."
		}
		stride := ir.Strip(init.Operand(openmp.InitStride))
		if stride.Opcode() != llvm.Alloca {
			return pass.Errorf(init, "has a loop whose stride is not a local variable, so its steps can't be kept in range")
		}
		for _, use := range ir.AddressUses(stride) {
			if use.User.Opcode() != llvm.Load {
				continue
			}
			for _, sum := range use.User.Users() {
				if sum.Opcode() == llvm.Add && sum.Operand(0) != sum.Operand(1) {
					ir.Replace(sum, ir.CallNamed(llvm.Before(sum), m, operation+sum.Type().String(), sum.Type(), sum.Operands()...))
				}
			}
		}
	}
	return nil
}}
