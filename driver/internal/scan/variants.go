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
