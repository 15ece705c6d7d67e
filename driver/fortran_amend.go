package driver

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/driver/internal/fortran"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
)

// amendFortran has flang compile a copy of the source, if that has directives which must be rewritten.
func (c *compile) amendFortran(s *plan.Scope) error {
	if c.Input.Language != options.Fortran || c.Phase == options.Preprocess || len(c.Devices) == 0 {
		return nil
	}
	// The compile itself reports a source that can't be read.
	text, _ := os.ReadFile(c.Source)
	amendment := fortran.Amend(c.Source, text, c.form())
	if amendment.Privatises {
		c.addFlangFlags("-mmlir", "--enable-delayed-privatization-staging")
	}
	if amendment.Text == nil {
		return nil
	}
	c.Amended = filepath.Join(c.Folder, "amended-"+filepath.Base(c.Source))
	startWrite(s, "the amended copy of "+c.Input.Path, c.Amended, amendment.Text)
	return s.Wait(c.Amended)
}

func (c *compile) form() fortran.Form {
	fixed := slices.Contains([]string{".f", ".f77", ".ff", ".for", ".fpp", ".ftn"}, strings.ToLower(filepath.Ext(c.Source)))
	columns := 72
	for _, flag := range c.FrontEnd {
		if length, found := strings.CutPrefix(flag, "-ffixed-line-length"); found && length != "" {
			// Both none and 0 mean no limit.
			if columns, _ = strconv.Atoi(length[1:]); columns < 7 {
				columns = math.MaxInt32
			}
		}
		fixed = flag == "-ffixed-form" || fixed && flag != "-ffree-form"
	}
	if fixed {
		return fortran.Form(columns)
	}
	return fortran.Free
}

// addFlangFlags gives flags to every run of the front end.
func (c *compile) addFlangFlags(flags ...string) {
	c.FrontEnd, c.BothEnds = append(c.FrontEnd, flags...), append(c.BothEnds, flags...)
	for i := range c.Devices {
		c.Devices[i].Flags = append(c.Devices[i].Flags, flags...)
	}
}
