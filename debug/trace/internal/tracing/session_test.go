package tracing

import (
	"encoding/binary"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testbuild"
	"github.com/offcc/offcc/internal/testing/testtool"
	"github.com/offcc/offcc/internal/wire/toolwire"
	"github.com/offcc/offcc/internal/wire/tracewire"
)

func prepare(t *testing.T, options Options) *Session {
	s, err := Prepare(nil, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Report.Close)
	return s
}

func TestNewerRuntimeIsRefusedByName(t *testing.T) {
	s := prepare(t, Options{InProcess: true})
	connection, err := net.Dial("unix", "@"+s.listener.ID.Socket())
	if err != nil {
		t.Fatal(err)
	}
	err = binary.Write(connection, binary.NativeEndian, toolwire.Greeting{Version: tracewire.Version + 1})
	answer, _ := io.ReadAll(connection)
	s.Stop()
	if err != nil || connection.Close() != nil || len(answer) != 0 || !strings.Contains(s.Report.Notes[0], "traces of version 2, and this offcc reads version 1") {
		t.Errorf("the answer is %q, and the notes %q: %v", answer, s.Report.Notes, err)
	}
}

// The command's tests cover the usual ways to attach.
func TestFallbacks(t *testing.T) {
	if err := Available(); err != nil {
		testtool.Skip(t, testtool.Machine, "eBPF is not allowed here: %v", err)
	}
	dir := t.TempDir()
	known, stripped := filepath.Join(dir, "known"), filepath.Join(dir, "stripped")
	testbuild.Compile(t, testbuild.Root(t), "-fopenmp-targets=x86_64", "testdata/trace/known.c", "-o", known)
	testtool.Run(t, "", "objcopy", "--remove-section=.note.stapsdt", known, stripped)
	for name, c := range map[string]struct {
		options       Options
		program, note string
	}{
		"links of old kernels":  {Options{OldLinks: true}, known, ""},
		"program without notes": {Options{}, stripped, "stripped has lost its section .note.stapsdt"},
	} {
		t.Run(name, func(t *testing.T) {
			s := prepare(t, c.options)
			cmd := exec.Command(c.program)
			cmd.Env = append(os.Environ(), s.Environment()...)
			output, err := cmd.CombinedOutput()
			if s.Stop(); s.probes == nil {
				testtool.Skip(t, testtool.Machine, "%s", s.Report.Notes)
			}
			notes := strings.Join(s.Report.Notes, "\n")
			if err != nil || s.Report.Events != 27 || !strings.HasSuffix(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("%d events, with the notes %q: %v\n%s", s.Report.Events, notes, err, output)
			}
		})
	}
}
