package nvptx

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

func TestNamesAreLLVMs(t *testing.T) {
	help := testtool.Run(t, "", testtool.LLVM(t, "llc"), "-mtriple="+Triple, "-mcpu=help")
	var want []string
	for _, m := range regexp.MustCompile(`Select the (sm_(\d+)\S*) processor`).FindAllStringSubmatch(help, -1) {
		capability, _ := strconv.Atoi(m[2])
		if capability < 70 {
			continue
		}
		want = append(want, m[1])
		if p, _ := Lookup(m[1]); p.Capability != Capability(capability) {
			t.Errorf("%s has capability %d", m[1], p.Capability)
		}
	}
	got := Names()
	slices.Sort(got)
	slices.Sort(want)
	if want = slices.Compact(want); !slices.Equal(got, want) {
		t.Errorf("got %v\nllc knows %v", got, want)
	}
}

func TestPTXVersionsAreLLVMs(t *testing.T) {
	for _, p := range &processors {
		text := testtool.Run(t, "", testtool.LLVM(t, "llc"), "-mtriple="+Triple, "-mcpu="+p.Name)
		m := regexp.MustCompile(`\.version (\d)\.(\d)`).FindStringSubmatch(text)
		oldest, _ := strconv.Atoi(m[1] + m[2])
		if want := PTXVersion(max(oldest, 78)); p.PTX != want {
			t.Errorf("%s: PTX %s, want %s", p.Name, p.PTX, want)
		}
	}
}

func TestRankPTXAgreesWithPtxas(t *testing.T) {
	ptxas := testtool.Ptxas(t)
	known := testtool.Run(t, "", ptxas, "--help")
	dir := t.TempDir()
	source := filepath.Join(dir, "empty.ptx")
	for _, name := range []string{"sm_86", "sm_90a", "sm_100", "sm_100a", "sm_100f", "sm_103f", "sm_120f"} {
		image, _ := Lookup(name)
		text := fmt.Sprintf(".version %s\n.target %s\n.address_size 64\n.entry k() { ret; }\n", image.PTX, name)
		if err := os.WriteFile(source, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		// The driver compiles for all that the device has, as the suffix a does.
		for _, deviceName := range []string{"sm_80", "sm_89", "sm_90a", "sm_100a", "sm_103a", "sm_110a", "sm_121a"} {
			if !strings.Contains(known, "'"+name+"'") || !strings.Contains(known, "'"+deviceName+"'") {
				continue
			}
			device, _ := Lookup(deviceName)
			output, want := testtool.Try("", ptxas, "-arch="+deviceName, source, "-o", filepath.Join(dir, "empty.cubin"))
			if _, got := RankPTX(image, device.Capability); (got == nil) != (want == nil) {
				t.Errorf("%s on %s: got %v, and ptxas says %v %s", name, deviceName, got, want, output)
			}
		}
	}
}

func TestRankCubin(t *testing.T) {
	for _, c := range []struct {
		image  string
		device Capability
		runs   bool
	}{
		{"sm_70", 75, true}, {"sm_80", 89, true}, {"sm_90a", 90, true}, {"sm_100f", 103, true}, {"sm_87", 87, true},
		{"sm_86", 80, false}, {"sm_80", 90, false}, {"sm_100a", 103, false}, {"sm_100", 120, false},
		{"sm_87", 89, false}, {"sm_80", 87, false},
	} {
		image, _ := Lookup(c.image)
		if _, err := RankCubin(image, c.device); (err == nil) != c.runs {
			t.Errorf("%s on %s: got %v", c.image, c.device, err)
		}
	}
}

func TestPreference(t *testing.T) {
	previous := 0
	for _, rank := range []func(Processor, Capability) (int, error){RankPTX, RankCubin} {
		for _, name := range []string{"sm_100", "sm_100f", "sm_103", "sm_103f", "sm_103a"} {
			image, _ := Lookup(name)
			got, err := rank(image, 103)
			if err != nil || got <= previous {
				t.Errorf("%s: rank %d after %d, error %v", name, got, previous, err)
			}
			previous = got
		}
	}
}

func TestAllMajorHasACubinForEachDesktopGPU(t *testing.T) {
	for _, p := range &processors {
		covered := slices.ContainsFunc(AllMajor(), func(name string) bool {
			image, _ := Lookup(name)
			_, err := RankCubin(image, p.Capability)
			return err == nil
		})
		if !covered && !p.Capability.embedded() {
			t.Errorf("no all-major cubin runs on %s", p.Name)
		}
	}
}

func TestAddressClassesAreLLVMs(t *testing.T) {
	for _, space := range []AddrSpace{Global, Shared, Constant} {
		module := fmt.Sprintf(`@v = addrspace(%d) global i32 undef, !dbg !3
define void @f() !dbg !6 { ret void, !dbg !8 }
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug, globals: !{!3})
!1 = !DIFile(filename: "v.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIGlobalVariableExpression(var: !4, expr: !DIExpression())
!4 = distinct !DIGlobalVariable(name: "v", scope: !0, type: !5, isDefinition: true)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = distinct !DISubprogram(name: "f", file: !1, type: !7, unit: !0, spFlags: DISPFlagDefinition)
!7 = !DISubroutineType(types: !{null})
!8 = !DILocation(line: 1, scope: !6)
`, space)
		text := testtool.Run(t, module, testtool.LLVM(t, "llc"), "-mtriple="+Triple, "-mcpu=sm_75")
		if !regexp.MustCompile(fmt.Sprintf(`\.b8 %d\s+// DW_AT_address_class`, space.DWARF())).MatchString(text) {
			t.Errorf("address space %d: LLVM does not write class %d:\n%s", space, space.DWARF(), text)
		}
	}
}
