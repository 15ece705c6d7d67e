package codegen

import (
	"fmt"
	"strings"
)

// flangAdapters gives IR for the complex functions as flang calls them.
// It passes aggregates that no C signature is lowered to: structs to the
// names of AMD's library, and arrays of floats to the C names. Each adapter
// calls libm's NAME.x86, whose operands are plain.
func flangAdapters() string {
	var ir strings.Builder
	for _, name := range []string{"ccos", "csin", "ctan", "ctanh", "cexp", "clog", "csqrt", "cabs"} {
		adapter{"__ocml_" + name + "_f64", name, "{ double, double }", 1}.write(&ir)
		adapter{"__ocml_" + name + "_f32", name + "f", "{ float, float }", 1}.write(&ir)
	}
	for _, name := range []string{"ccos", "csin", "ctan", "ccosh", "csinh", "ctanh", "cacos", "casin", "catan",
		"cacosh", "casinh", "catanh", "cexp", "clog", "csqrt", "cabs"} {
		adapter{name + "f.flang", name + "f", floatArray, 1}.write(&ir)
	}
	adapter{"cpowf.flang", "cpowf", floatArray, 2}.write(&ir)
	adapter{"__divsc3.flang", "__divsc3", floatArray, 0}.write(&ir)
	return ir.String()
}

const floatArray = "[2 x float]"

// An adapter is a function whose complex values have the type pair.
type adapter struct {
	name, callee, pair string
	// operands counts the complex operands; none stands for four floats.
	operands int
}

func (a adapter) write(ir *strings.Builder) {
	part, calleeResult := "double", a.pair
	if strings.Contains(a.pair, "float") {
		part, calleeResult = "float", "<2 x float>"
	}
	result := a.pair
	if strings.HasPrefix(a.callee, "cabs") {
		result, calleeResult = part, part
	}

	var parameters, arguments []string
	var body strings.Builder
	for i := range a.operands {
		z := fmt.Sprintf("%%z%d", i)
		parameters = append(parameters, a.pair+" "+z)
		fmt.Fprintf(&body, "  %[1]s.re = extractvalue %[2]s %[1]s, 0\n  %[1]s.im = extractvalue %[2]s %[1]s, 1\n", z, a.pair)
		if part == "double" {
			arguments = append(arguments, "double "+z+".re", "double "+z+".im")
			continue
		}
		fmt.Fprintf(&body, "  %[1]s.half = insertelement <2 x float> poison, float %[1]s.re, i32 0\n", z)
		fmt.Fprintf(&body, "  %[1]s.both = insertelement <2 x float> %[1]s.half, float %[1]s.im, i32 1\n", z)
		arguments = append(arguments, "<2 x float> "+z+".both")
	}
	if a.operands == 0 {
		parameters = []string{"float %a", "float %b", "float %c", "float %d"}
		arguments = parameters
	}

	fmt.Fprintf(&body, "  %%w = call %s @%s.x86(%s)\n", calleeResult, a.callee, strings.Join(arguments, ", "))
	value := "%w"
	if result != calleeResult {
		body.WriteString("  %re = extractelement <2 x float> %w, i32 0\n  %im = extractelement <2 x float> %w, i32 1\n")
		fmt.Fprintf(&body, "  %%half = insertvalue %[1]s poison, float %%re, 0\n  %%both = insertvalue %[1]s %%half, float %%im, 1\n", a.pair)
		value = "%both"
	}
	fmt.Fprintf(ir, "define %[1]s @%[2]s(%[3]s) nounwind {\n%[4]s  ret %[1]s %[5]s\n}\n", result, a.name, strings.Join(parameters, ", "), &body, value)
}
