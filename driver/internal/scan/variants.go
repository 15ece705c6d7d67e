package scan

import (
	"regexp"
	"sync"
)

var variantWords = sync.OnceValue(func() [2]*regexp.Regexp {
	return [2]*regexp.Regexp{
		regexp.MustCompile(`(?i)declare[\s\\_]*variant|metadirective`),
		regexp.MustCompile(`(?i)device[\s\\]*=[\s\\]*\{`),
	}
})

// SelectsByDevice says whether raw text has a variant or a metadirective, and a context selector that asks about the device.
func SelectsByDevice(text []byte) bool {
	return (hasWord(text, "omp") || hasWord(text, "OMP")) && variantWords()[0].Match(text) && variantWords()[1].Match(text)
}

var deviceOnly = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\(\s*nohost\s*\)`) })

// HasDeviceOnlyProcedure says whether Fortran text has device_type(nohost), whose procedures the host's pass drops.
func HasDeviceOnlyProcedure(text []byte) bool { return deviceOnly().Match(text) }
