package omp

import (
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/format/elffile"
)

// A Fault is what has stopped a kernel of the cpu device.
type Fault struct {
	// Image is the path by which the loader knows the kernel's image, and Addr the place in it.
	Image string
	Addr  uint64
	// StackBytes is the size of the stack that overflowed, or zero for a trap.
	StackBytes uint64
}

// Explain gives the error that ends the program.
func (f Fault) Explain() error {
	function, line := f.place()
	err := errors.New("device 0 (cpu): trap")
	if f.StackBytes > 0 {
		err = fmt.Errorf("device 0 (cpu): device stack overflow: the thread has %d bytes\n"+
			"note: ulimit -s sets the stack of the program's threads, and OMP_STACKSIZE that of libomp's", f.StackBytes)
	}
	switch {
	case line != "":
		return fmt.Errorf("%s: %w", line, err)
	case function != "" && !strings.HasPrefix(function, regionPrefix):
		return fmt.Errorf("in %s: %w", function, err)
	}
	return locate(err, 0, function)
}

// place gives what the image's symbols and line table know.
func (f Fault) place() (function, line string) {
	data, _ := os.ReadFile(f.Image) // what can't be read does not parse
	image, err := elffile.Parse(data)
	if err != nil {
		return "", ""
	}
	symbols, _ := image.Symbols()
	if i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) == elf.STT_FUNC && f.Addr-s.Value < s.Size }); i >= 0 {
		function = symbols[i].Name
	}
	if file, number := image.LineAt(f.Addr); file != "" {
		line = fmt.Sprintf("%s:%d", file, number)
	}
	return function, line
}
