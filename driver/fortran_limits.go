package driver

import (
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/internal/system/files"
)

// keepThreadLimits compiles a Fortran source that has a thread_limit clause as OpenMP 5.1 at least.
// Under earlier versions, flang loses that clause of a combined `target teams` before it writes IR.
func (c *compile) keepThreadLimits() {
	const firstVersion = 51
	if c.Input.Language != options.Fortran || len(c.Devices) == 0 || c.Source == "-" || files.IsSpecial(c.Source) {
		return
	}
	version := 0
	for _, flag := range c.FrontEnd {
		if number, found := strings.CutPrefix(flag, "-fopenmp-version="); found {
			version, _ = strconv.Atoi(number)
		}
	}
	// The compile itself reports a source that can't be read.
	if text, _ := os.ReadFile(c.Source); version >= firstVersion || !regexp.MustCompile(`(?i)\bthread_limit\b`).Match(text) {
		return
	}
	flags := []string{"-Xflang", "-fopenmp-version=" + strconv.Itoa(firstVersion)}
	c.Muted = "OpenMP support for version 51 in flang is still incomplete"
	c.FrontEnd, c.BothEnds = append(c.FrontEnd, flags...), append(c.BothEnds, flags...)
	for i := range c.Devices {
		c.Devices[i].Flags = append(c.Devices[i].Flags, flags...)
	}
}
