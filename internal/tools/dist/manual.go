package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/cpuguy83/go-md2man/v2/md2man"

	"github.com/offcc/offcc/driver"
)

const manualHead = `# OFFCC 1 %q "offcc %s" "User Commands"

## NAME

offcc, offcc++, offcc-flang - compile and link programs that offload to GPUs

## SYNOPSIS

**offcc** [*flags*] *INPUTS*

**offcc** *SUBCOMMAND* [*arguments*]

## DESCRIPTION
`

const manualFoot = `
## SEE ALSO

**clang**(1). The pages named here are in ` + docDir + `/docs, under the prefix where offcc is installed.
`

// manual makes the man page from the docs, so that there is one text to keep true.
func manual(docs fs.FS, date time.Time) ([]byte, error) {
	command, err := fs.ReadFile(docs, "driver.md")
	if err != nil {
		return nil, err
	}
	runtime, err := fs.ReadFile(docs, "runtime.md")
	if err != nil {
		return nil, err
	}
	_, body, _ := strings.Cut(string(command), "\n")
	for _, s := range []struct{ heading, renamed string }{{"Choosing a device", "Choosing a device"}, {"Environment", "Environment of built programs"}} {
		_, rest, found := strings.Cut(string(runtime), "\n## "+s.heading+"\n")
		if !found {
			return nil, fmt.Errorf("the man page needs the section %q of docs/runtime.md", s.heading)
		}
		section, _, _ := strings.Cut(rest, "\n## ")
		body += "\n## " + s.renamed + "\n" + section
	}
	body = regexp.MustCompile(`(?m)^## .*`).ReplaceAllStringFunc(body, strings.ToUpper)
	body = regexp.MustCompile(`\[([^\]]+)\]\(([^)]+\.md)[^)]*\)`).ReplaceAllStringFunc(body, func(link string) string {
		text, target, _ := strings.Cut(link[1:len(link)-1], "](")
		if text == target {
			return text
		}
		return text + " (" + target + ")"
	})
	body = regexp.MustCompile("(?s)```text\noffcc compiles and links.*?```\n").ReplaceAllStringFunc(body, helpAsList)
	body = regexp.MustCompile(`(?m)(^\|.*\n)+`).ReplaceAllStringFunc(body, tableAsList)
	return md2man.Render([]byte(fmt.Sprintf(manualHead, date.Format(time.DateOnly), driver.Version) + body + manualFoot)), nil
}

// helpAsList turns the lines of --help, which are wider than a page, into entries that wrap.
func helpAsList(block string) string {
	var list strings.Builder
	for _, entry := range regexp.MustCompile(`(?m)^  (\S.*?)(?:\n +|  +)(\S.*)$`).FindAllStringSubmatch(block, -1) {
		fmt.Fprintf(&list, "`%s`\n: %s\n\n", entry[1], entry[2])
	}
	return list.String()
}

// tableAsList does the same for a table: each row becomes an entry under its first cell.
func tableAsList(table string) string {
	var rows [][]string
	for line := range strings.Lines(table) {
		cells := strings.Split(strings.Trim(strings.ReplaceAll(line, `\|`, "\x00"), "|\n"), "|")
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|")
		}
		rows = append(rows, cells)
	}
	if len(rows) < 3 {
		return table
	}
	var list strings.Builder
	fmt.Fprintf(&list, "*%s*\n: *%s*\n\n", rows[0][0], strings.Join(rows[0][1:], "; "))
	for _, row := range rows[2:] {
		fmt.Fprintf(&list, "%s\n: %s\n\n", row[0], strings.TrimRight(strings.Join(row[1:], "; "), "; "))
	}
	return list.String()
}

func (r *release) stageManual(tree string) error {
	page, err := manual(os.DirFS("docs"), r.date)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(page)
	path := filepath.Join(tree, "share", "man", "man1", "offcc.1.gz")
	if err := errors.Join(err, writer.Close(), write(path, packed.Bytes())); err != nil {
		return err
	}
	return linkAliases(path, ".1.gz")
}
