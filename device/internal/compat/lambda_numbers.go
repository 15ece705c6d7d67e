package compat

import (
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/offcc/offcc/device/internal/ir"
)

// MayMergeLambdas says whether two lambdas may have got one name, in IR from a front end whose parser numbered them.
// It counts those of a function together, but starts again in each block of a namespace, and in each
// declaration that has a scope which names leave out. Lambdas that other sources can name are always numbered well.
func MayMergeLambdas(bitcode []byte) bool {
	symbols, ok := ir.Symbols(bitcode)
	hasOwnScope := slices.ContainsFunc(symbols, func(s ir.Symbol) bool {
		return ir.HasPrefix(s.Name, ".omp_combiner.", ".omp_initializer.", ".omp_mapper.") || strings.Contains(s.Name, "_block_invoke")
	})
	return !ok || slices.ContainsFunc(symbols, func(s ir.Symbol) bool {
		name := s.Name
		if !strings.HasPrefix(name, "_Z") || !strings.Contains(name, "Ul") || !s.Local {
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
