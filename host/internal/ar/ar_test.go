package ar

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

var memberNames = []string{"short.o", "a name that is longer than a header's field.o"}

// makeArchive has LLVM's ar pack two objects, which define s0 and s1, into dir.
func makeArchive(t testing.TB, dir string, flags ...string) []byte {
	path := filepath.Join(dir, "lib.a")
	args := append(flags, "rc", path)
	for i, name := range memberNames {
		args = append(args, filepath.Join(dir, name))
		testtool.Run(t, ".globl s"+strconv.Itoa(i)+"\ns"+strconv.Itoa(i)+": ret\n", testtool.LLVM(t, "llvm-mc"), "-filetype=obj", "-o", args[len(args)-1])
	}
	testtool.Run(t, "", testtool.LLVM(t, "llvm-ar"), args...)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestReadAndRewrite(t *testing.T) {
	for _, flag := range []string{"--format=gnu", "--thin", "64-bit index"} {
		dir := t.TempDir()
		if flag == "64-bit index" {
			t.Setenv("SYM64_THRESHOLD", "1")
			flag = "--format=gnu"
		}
		data := makeArchive(t, dir, flag)
		a, err := Read(bytes.NewReader(data), int64(len(data)))
		if err != nil || len(a.Members) != len(memberNames) || a.Thin != (flag == "--thin") {
			t.Fatalf("%s: got %+v, %v", flag, a, err)
		}
		if definers, err := a.Definers(bytes.NewReader(data)); err != nil || len(definers) != 2 || definers["s1"] != 1 {
			t.Errorf("%s: the definers are %v, %v", flag, definers, err)
		}
		out, err := os.Create(filepath.Join(dir, "copy.a"))
		if err != nil {
			t.Fatal(err)
		}
		err = a.Rewrite(out, bytes.NewReader(data), func(i int) (string, []byte, error) {
			m := a.Members[i]
			content, err := os.ReadFile(filepath.Join(dir, memberNames[i]))
			if filepath.Base(m.Name) != memberNames[i] || !a.Thin && !bytes.Equal(data[m.Offset:m.Offset+m.Size], content) {
				t.Errorf("%s: member %d is %+v", flag, i, m)
			}
			return "m" + strconv.Itoa(i), content, err
		})
		if err := errors.Join(err, out.Close()); err != nil {
			t.Fatal(err)
		}
		if index := testtool.Run(t, "", testtool.LLVM(t, "llvm-nm"), "--print-armap", out.Name()); !strings.Contains(index, "s0 in m0\ns1 in m1\n") {
			t.Errorf("%s: the copy's index is\n%s", flag, index)
		}
	}
}

func TestDamageIsRefused(t *testing.T) {
	data := makeArchive(t, t.TempDir(), "--format=gnu")
	read := func(data []byte) error {
		_, err := Read(bytes.NewReader(data), int64(len(data)))
		return err
	}
	// The magic text alone is an empty archive.
	for size := len(Magic) + 1; size < len(data); size++ {
		if err := read(data[:size]); !errors.Is(err, ErrDamaged) {
			t.Fatalf("the first %d of %d bytes give %v", size, len(data), err)
		}
	}
	long := fmt.Sprintf("%s%-48s%-10d`\n%s", Magic, "#1/5000", 5000, strings.Repeat("x", 5000))
	if err := read([]byte(long)); err == nil || !strings.Contains(err.Error(), "over 4096 bytes") {
		t.Errorf("a long name gives %v", err)
	}
}

type discard struct{}

func (discard) WriteAt(p []byte, _ int64) (int, error) { return len(p), nil }

func FuzzRead(f *testing.F) {
	for _, flag := range []string{"--format=gnu", "--format=bsd", "--thin"} {
		f.Add(makeArchive(f, f.TempDir(), flag))
	}
	testtool.FuzzParser(f, func(t *testing.T, data []byte) {
		a, err := Read(bytes.NewReader(data), int64(len(data)))
		if err == nil {
			_, err = a.Definers(bytes.NewReader(data))
		}
		if err == nil {
			err = a.Rewrite(discard{}, bytes.NewReader(data), func(i int) (string, []byte, error) {
				if m := a.Members[i]; !a.Thin && m.Offset+m.Size > int64(len(data)) {
					t.Fatalf("%+v lies outside the archive", m)
				}
				return "m", nil, nil
			})
		}
		if err != nil && !errors.Is(err, ErrDamaged) {
			t.Fatal(err)
		}
	})
}
