package testtool

import (
	"runtime/metrics"
	"testing"
)

// What a parser may allocate, garbage included. The dearest honest input is JSON's
// "{}," over and over, which costs about 300 bytes for each byte as its slice grows.
const (
	fixedAllowance   = 4 << 20
	allowancePerByte = 512
)

// Frugal runs parse, and fails the test if that allocates out of proportion to
// the size of its input. No other test may be running, since the count is the process's.
func Frugal(t testing.TB, inputBytes int, parse func()) {
	t.Helper()
	before := allocated()
	parse()
	if used, limit := allocated()-before, fixedAllowance+allowancePerByte*uint64(inputBytes); used > limit {
		t.Fatalf("%d bytes of input made it allocate %d, and the limit is %d", inputBytes, used, limit)
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// FuzzParser is f.Fuzz, and also fails an input that is not parsed frugally. The
// fuzzer itself fails one that panics, or takes ten seconds.
func FuzzParser(f *testing.F, parse func(t *testing.T, input []byte)) {
	f.Fuzz(func(t *testing.T, input []byte) {
		Frugal(t, len(input), func() { parse(t, input) })
	})
}
