// Package programs lists the test programs that must print the same on every
// device, for the integration tests and the GPU kit. It has no state.
package programs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A Program is a source file of testdata/programs.
type Program struct {
	Name, Source string
	// Flags select its language.
	Flags []string
	// Output is what it prints: the file beside it that ends in .out.
	Output string
}

// List reads the programs of the checkout at root.
func List(root string) ([]Program, error) {
	dir := filepath.Join(root, "testdata", "programs")
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var all []Program
	for _, file := range files {
		extension := filepath.Ext(file.Name())
		p := Program{Name: strings.TrimSuffix(file.Name(), extension), Source: filepath.Join(dir, file.Name())}
		switch extension {
		case ".c":
			p.Flags = []string{"-lm"}
		case ".cpp":
			p.Flags = []string{"--driver-mode=g++"}
		case ".f90":
			p.Flags = []string{"--driver-mode=flang"}
		default:
			continue
		}
		output, err := os.ReadFile(filepath.Join(dir, p.Name+".out"))
		if err != nil {
			return nil, fmt.Errorf("%s has no expected output: %w", p.Source, err)
		}
		p.Output = string(output)
		all = append(all, p)
	}
	return all, nil
}
