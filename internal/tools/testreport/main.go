// Testreport runs a go test -json command, and prints each package's verdict,
// the output of what failed, and last what was skipped and why. make test runs it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/offcc/offcc/internal/testing/testtool"
)

func main() {
	var allowed []testtool.Lack
	flag.Func("may-lack", "fail each skip but for these `kinds`, such as machine,request; if empty, none fails", func(list string) error {
		for kind := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
			allowed = append(allowed, testtool.Lack(kind))
		}
		return nil
	})
	flag.Parse()
	if err := run(flag.Args(), allowed); err != nil {
		fmt.Fprintln(os.Stderr, "testreport:", err)
		os.Exit(1)
	}
}

func run(argv []string, allowed []testtool.Lack) error {
	if len(argv) == 0 {
		return errors.New("give a command, such as: go test -json ./cmd/offcc")
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	return errors.Join(report(events, os.Stdout, allowed), cmd.Wait())
}
