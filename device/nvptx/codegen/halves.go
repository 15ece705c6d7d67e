package codegen

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// WrapHalves makes each scalar 16-bit float variable an array of one. LLVM prints
// the scalar with a double's bits, and the array rightly, as bytes.
var WrapHalves = pass.Pass{Name: "wrap-halves", When: pass.Needs(workaround.HalfVariable), Run: wrapHalves}

func wrapHalves(u *pass.Unit) error {
	m := u.Module
	for _, global := range m.Globals() {
		if kind := global.ValueType().Kind(); !global.IsDeclaration() && (kind == llvm.HalfKind || kind == llvm.BFloatKind) {
			content := llvm.ConstArray(global.ValueType(), global.Initializer())
			ir.RemakeGlobal(global, content.Type(), global.Type().Space(), content)
		}
	}
	return nil
}
