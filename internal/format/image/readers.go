package image

import (
	"fmt"

	"github.com/offcc/offcc/internal/format/cubin"
	"github.com/offcc/offcc/internal/format/hsaco"
	"github.com/offcc/offcc/internal/format/ptx"
)

// unmeasured is a format that says nothing of its kernels' resources.
type unmeasured string

func (f unmeasured) Name() string { return string(f) }

func (unmeasured) Kernels([]byte) (map[string]*Resources, error) { return nil, nil }

type codeObject struct{}

func (codeObject) Name() string { return "hsaco" }

func (codeObject) Kernels(data []byte) (map[string]*Resources, error) {
	object, err := hsaco.Parse(data)
	if err != nil {
		return nil, err
	}
	bySymbol := map[string]*Resources{}
	for _, k := range object.Kernels {
		bySymbol[k.Name] = &Resources{Registers: uint64(k.VGPRs), ScalarRegisters: uint64(k.SGPRs), SharedBytes: uint64(k.GroupBytes),
			StackBytes: uint64(k.PrivateBytes), DynamicStack: k.DynamicStack, RegisterText: fmt.Sprintf("%d VGPRs, %d SGPRs", k.VGPRs, k.SGPRs)}
	}
	return bySymbol, nil
}

type ptxText struct{}

func (ptxText) Name() string { return "ptx" }

func (ptxText) Kernels(data []byte) (map[string]*Resources, error) {
	module, err := ptx.Parse(data)
	if err != nil {
		return nil, err
	}
	bySymbol, graph := map[string]*Resources{}, module.CallGraph()
	for _, f := range module.Functions {
		if f.Kernel && f.Scope != nil {
			r := graph.Resources(f)
			bySymbol[f.Name] = &Resources{Registers: uint64(r.Registers), SharedBytes: r.SharedBytes,
				StackBytes: r.StackBytes, DynamicStack: r.DynamicStack, RegisterText: fmt.Sprint(r.Registers, " virtual")}
		}
	}
	return bySymbol, nil
}

type cubinFile struct{}

func (cubinFile) Name() string { return "cubin" }

func (cubinFile) Kernels(data []byte) (map[string]*Resources, error) {
	kernels, err := cubin.Kernels(data)
	if err != nil {
		return nil, err
	}
	bySymbol := map[string]*Resources{}
	for name, k := range kernels {
		bySymbol[name] = &Resources{Registers: uint64(k.Registers), SharedBytes: k.SharedBytes,
			StackBytes: uint64(k.StackBytes), DynamicStack: k.DynamicStack, RegisterText: fmt.Sprint(k.Registers)}
	}
	return bySymbol, nil
}
