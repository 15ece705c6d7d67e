package amdgcn

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/testing/testtool"
	"github.com/offcc/offcc/runtime/internal/emu/amdgcn/gcn/gcntest"
)

var images = flag.String("images", "", "a pattern of code objects for TestImages")

// checkCoverage fails for each instruction of an image that the emulator
// lacks, whether or not any run would reach it.
func checkCoverage(t *testing.T, m *module, reported map[string]bool) {
	for _, s := range m.object.Symbols {
		if !s.Function {
			continue
		}
		for pc, _ := m.pcOf(m.base + s.Addr); m.imageAddr(pc) < s.Addr+s.Size; {
			in := must(m.arch.Decode(m.text[4*pc:]))(t)
			c := &compiler{module: m, pc: pc}
			if (c.instruction(in) == nil || c.err != nil) && !reported[in.Name] {
				reported[in.Name] = true
				t.Errorf("%s: %s is not supported in %s (%v)", m.arch.Name, in, s.Name, c.err)
			}
			pc += in.Words
		}
	}
}

// TestImages checks the decoder and the coverage on any code objects, such as
// all of libclc or the output of llvm-stress.
func TestImages(t *testing.T) {
	if *images == "" {
		testtool.Skip(t, testtool.Request, "no -images were given")
	}
	paths := must(filepath.Glob(*images))(t)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", *images)
	}
	reported := map[string]bool{}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data := must(os.ReadFile(path))(t)
			m := newRig(t, &offload.Image{Data: data}).module.(*module)
			checkCoverage(t, m, reported)
			gcntest.CheckImage(t, m.arch.Name, data)
		})
	}
}
