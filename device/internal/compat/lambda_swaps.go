package compat

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/offcc/offcc/device/internal/pass"
)

// unnamedType is how clang mangles a lambda or an unnamed type that has internal linkage.
var unnamedType = regexp.MustCompile(`\d+\$_\d+`)

// LambdaSwaps warns of regions whose kernels differ only in the number of a lambda that
// is outside any function. clang's device pass numbers those in the order of their
// variables, and its host pass in the order of their uses, so one's kernel may run for another.
var LambdaSwaps = pass.Pass{Name: "warn-of-lambda-swaps", Run: func(u *pass.Unit) error {
	warnOfSwaps(pass.State[Source](u))
	return nil
}}

func warnOfSwaps(source *Source) {
	type region struct {
		function string
		line     int64
	}
	const functionOperand, lineOperand = 3, 4
	first := map[region]string{}
	for _, node := range source.Host.NamedMetadata("omp_offload.info") {
		operands := node.NodeOperands()
		if len(operands) <= lineOperand || !operands[0].IsInt(0) {
			continue
		}
		function := operands[functionOperand].NodeText()
		if !hasGlobalLambda(function) {
			continue
		}
		line, _ := operands[lineOperand].Int()
		r := region{unnamedType.ReplaceAllString(function, "$$"), line}
		if other := first[r]; other != "" && other != function {
			source.Warnings = append(source.Warnings, fmt.Sprintf("%s: clang may run one lambda's kernel for another's in %s, since they are defined outside any function\n"+
				"note: declare their variables inline, or move them into a function", source.Files[0].Name, demangle.Filter(function, demangle.NoParams)))
			return
		}
		first[r] = function
	}
}

func hasGlobalLambda(function string) (found bool) {
	if !strings.Contains(function, "$_") {
		return false
	}
	tree, err := demangle.ToAST(function)
	if err != nil {
		return false
	}
	tree.Traverse(func(node demangle.AST) bool {
		switch node := node.(type) {
		case *demangle.Qualified:
			return !node.LocalName
		case *demangle.Name:
			found = found || strings.HasPrefix(node.Name, "$_")
		}
		return true
	})
	return found
}
