package nvptx

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

// instructionCases reads lines of the form "statements => register value".
func instructionCases(t testing.TB) (bodies []string, results []uint64) {
	text, err := os.ReadFile("testdata/instructions.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "#") || line == "\n" {
			continue
		}
		statements, result, _ := strings.Cut(line, "=>")
		var register string
		var value uint64
		if _, err := fmt.Sscanf(result, "%s %v", &register, &value); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		store := map[byte]string{'h': "st.b16 [%%out], %s;", 'r': "st.b32 [%%out], %s;", 'd': "st.b64 [%%out], %s;",
			'p': "@%s st.b32 [%%out], 1;"}[register[1]]
		bodies, results = append(bodies, statements+fmt.Sprintf(store, register)), append(results, value)
	}
	return bodies, results
}

const instructionData = ".shared .align 16 .b8 tile[32]; .const .b16 table[2] = {0x8001, 7}; .global .align 32 .b8 cell[32];"

func TestInstructions(t *testing.T) {
	bodies, results := instructionCases(t)
	for i, body := range bodies {
		m, err := tryLoad(t, wrap(instructionData, body))
		words := []uint64{0}
		if err == nil {
			err = m.launch("k", shape(1, 1), words)
		}
		if err != nil || words[0] != results[i] {
			t.Errorf("%s gives %#x, %v; want %#x", body, words[0], err, results[i])
		}
	}
}

func TestInstructionCasesAreValidPTX(t *testing.T) {
	ptxas, folder := testtool.Ptxas(t), t.TempDir()
	bodies, _ := instructionCases(t)
	path := filepath.Join(folder, "cases.ptx")
	if err := os.WriteFile(path, []byte(wrap(instructionData, strings.Join(bodies, "\n"))), 0o644); err != nil {
		t.Fatal(err)
	}
	testtool.Run(t, "", ptxas, "-O0", "-arch=sm_100", path, "-o", filepath.Join(folder, "cases.cubin"))
}

func TestLoadRefusesByLine(t *testing.T) {
	for body, want := range map[string]string{
		"wgmma.fence.sync.aligned;":                       "unsupported instruction: the emulator has no wgmma",
		"add.s32.odd %r1, %r1, 1;":                        "no add with .odd",
		"add.s32 %r1, %r1;":                               "it has 2 operands, and takes 3",
		"add.s64 %d1, %r1, 1;":                            "%r1 has type .b32, which can't hold a .s64",
		"add.s32 1, %r1, 1;":                              "must be a register",
		"mov.u32 %r1, %r8;":                               "%r8 is neither a declared register",
		"ld.v2.b32 {%r1}, [%out];":                        "1 values for a vector of 2",
		"ld.global.b32 %r1, [tile];":                      "tile is in shared memory",
		"st.const.b16 [table], 1;":                        "const memory allows no write",
		"call missing, ();":                               "function missing is declared, and not defined",
		"mov.b64 %d1, absent;":                            "variable absent is declared, and not defined",
		"{ .param .b32 a; call nothing, (a); }":           "does not match the declaration",
		"p: .callprototype _ (); bra p;":                  "not a label in the code",
		"shfl.idx.b32 %r1, %r1, 0, 31;":                   "it needs .sync",
		"cvt.rn.satfinite.e4m3x2.f32 %h1, %r1, %r2;":      "unsupported instruction",
		"{ .local .b8 huge[600000]; mov.b64 %d1, huge; }": "and the limit is 524288",
	} {
		_, err := tryLoad(t, wrap(instructionData+".extern .func missing(); .extern .global .b32 absent; .func nothing() {}", body))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "PTX line 8") && !strings.Contains(body, "huge") {
			t.Errorf("%s: got %v, want line 8 and %q", body, err, want)
		}
	}
}

// FuzzRun checks that no PTX makes the emulator panic, in loading or in running.
func FuzzRun(f *testing.F) {
	bodies, _ := instructionCases(f)
	for _, body := range bodies {
		f.Add(body)
	}
	for _, c := range warpCases {
		f.Add(c.body)
	}
	f.Setenv("OFFCC_EMU_STEPS", "20000")
	f.Fuzz(func(t *testing.T, body string) {
		m, err := tryLoad(t, wrap(instructionData+warpFunctions, body))
		if err == nil {
			err = m.launch("k", shape(1, 40), make([]uint64, 40))
		}
		if err != nil && strings.Contains(err.Error(), "internal error in the emulator") {
			t.Fatal(err)
		}
	})
}
