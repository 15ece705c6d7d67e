package upgrade

import (
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

// addressSpaces describes each variable by the numbers in its location and its type.
func addressSpaces(ir string) map[string]string {
	nodes := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^(!\d+) = (.*)`).FindAllStringSubmatch(ir, -1) {
		nodes[match[1]] = match[2]
	}
	field := func(node, key string) string {
		if match := regexp.MustCompile(`\b` + key + `: ([^,)]*)`).FindStringSubmatch(nodes[node]); match != nil {
			return match[1]
		}
		return ""
	}
	var describe func(node string) string
	describe = func(node string) string {
		if node == "" {
			return ""
		}
		text := ""
		if field(node, "tag") == "DW_TAG_pointer_type" {
			text = "*" + field(node, "dwarfAddressSpace")
		}
		for _, member := range regexp.MustCompile(`!\d+`).FindAllString(nodes[field(node, "elements")]+nodes[field(node, "types")], -1) {
			text += "(" + describe(member) + ")"
		}
		return text + describe(field(node, "baseType"))
	}
	spaces := map[string]string{}
	for _, match := range regexp.MustCompile(`(!\d+), (?:expr: )?!DIExpression\(([^)]*)\)`).FindAllStringSubmatch(ir, -1) {
		spaces[field(match[1], "name")] = match[2] + " " + describe(field(match[1], "type"))
	}
	for node, text := range nodes {
		if strings.Contains(text, "!DISubprogram") {
			spaces[field(node, "name")] = describe(field(node, "type"))
		}
	}
	return spaces
}

// Today's clang has the right numbers for OpenCL, which is all that these sources are.
func TestNumbersAreThoseOfTodaysClang(t *testing.T) {
	for old, source := range map[string]string{
		"../../testdata/ir/spaces-llvm14.ll": "../../testdata/ir/spaces.cl",
		"testdata/pointers-llvm14.ll":        "testdata/pointers.cl",
	} {
		today := testtool.Run(t, "", testtool.LLVM(t, "clang"), "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "-cl-std=CL2.0", "-g", "-O0", "-S", "-emit-llvm", "-o", "-", source)
		want := addressSpaces(today)
		maps.DeleteFunc(want, func(name, _ string) bool { return strings.Contains(name, "__clang_ocl") })
		if got := addressSpaces(mustUpgrade(t, read(t, old))); !maps.Equal(got, want) || len(got) < 8 {
			t.Errorf("%s:\n got %q\nwant %q", old, got, want)
		}
		if got := addressSpaces(mustUpgrade(t, today)); !maps.Equal(got, addressSpaces(today)) {
			t.Errorf("the upgrade changed today's numbers for %s: %q", source, got)
		}
	}
}

func TestValuesLoseTheirAddressSpace(t *testing.T) {
	old := strings.Replace(read(t, "../../testdata/ir/spaces-llvm14.ll"), "declare(metadata i32 addrspace(5)* %10,", "value(metadata i32 0,", 1)
	old += "declare void @llvm.dbg.value(metadata, metadata, metadata)\n"
	if got := addressSpaces(mustUpgrade(t, old))[`"i"`]; got != " " {
		t.Errorf("the constant 0 is described by %q", got)
	}
}
