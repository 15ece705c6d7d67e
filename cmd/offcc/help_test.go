package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testbuild"
)

var update = flag.Bool("update", false, "rewrite the help in docs/driver.md")

func TestHelpInDocsIsFresh(t *testing.T) {
	path := filepath.Join(testbuild.Root(t), "docs", "driver.md")
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	const opening = "This is the output of `offcc --help`.\n\n```text\n"
	before, rest, _ := strings.Cut(string(page), opening)
	printed, after, found := strings.Cut(rest, "```\n")
	switch {
	case !found:
		t.Fatalf("%s has no block for the help", path)
	case *update:
		if err := os.WriteFile(path, []byte(before+opening+help()+"```\n"+after), 0o666); err != nil {
			t.Fatal(err)
		}
	case printed != help():
		t.Error("docs/driver.md is stale: run go test ./cmd/offcc -run TestHelpInDocsIsFresh -update")
	}
}
