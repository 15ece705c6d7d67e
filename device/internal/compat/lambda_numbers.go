package compat

import (
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// MayMergeLambdas says whether two lambdas may have got one name, in IR from a front end whose parser numbered them.
// It counts those of a function together, but starts again in each block of a namespace, and in each
// declaration that has a scope which names leave out. Lambdas that other sources can name are always numbered well.
func MayMergeLambdas(m llvm.Module) bool {
	hasOwnScope := slices.ContainsFunc(m.Functions(), func(fn llvm.Value) bool {
		return ir.HasPrefix(fn.Name(), ".omp_combiner.", ".omp_initializer.", ".omp_mapper.") || strings.Contains(fn.Name(), "_block_invoke")
	})
	return slices.ContainsFunc(slices.Concat(m.Functions(), m.Globals(), m.Aliases()), func(v llvm.Value) bool {
		name := v.Name()
		if !strings.HasPrefix(name, "_Z") || !strings.Contains(name, "Ul") || !v.Linkage().IsLocal() {
			return false
		}
		name, _, _ = strings.Cut(name, ".")
		tree, err := demangle.ToAST(name)
		if err != nil {
			return true
		}
		all, inFunctions := countLambdas(tree)
		return all > inFunctions || all > 0 && hasOwnScope
	})
}

func countLambdas(tree demangle.AST) (all, inFunctions int) {
	seen, local := map[demangle.AST]bool{}, map[*demangle.Closure]bool{}
	tree.Traverse(func(node demangle.AST) bool {
		if seen[node] {
			return false
		}
		switch seen[node] = true; node := node.(type) {
		case *demangle.Closure:
			all++
		case *demangle.Qualified:
			if lambda, ok := outermost(node.Name).(*demangle.Closure); ok && node.LocalName {
				local[lambda] = true
			}
		}
		return true
	})
	return all, len(local)
}

// outermost gives the first part of a qualified name.
func outermost(name demangle.AST) demangle.AST {
	switch name := name.(type) {
	case *demangle.Qualified:
		return outermost(name.Scope)
	case *demangle.MethodWithQualifiers:
		return outermost(name.Method)
	case *demangle.Template:
		return outermost(name.Name)
	}
	return name
}
