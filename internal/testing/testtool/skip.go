package testtool

import (
	"fmt"
	"testing"
)

// A Lack is a kind of reason to skip, and starts the skip's message. A skip of
// no kind lacks something that make setup installs, which CI never allows.
type Lack string

const (
	// Machine is hardware or a privilege, which no set-up can give.
	Machine Lack = "machine"
	// CUDA is the part of NVIDIA's toolkit that .ci/install-cuda installs.
	CUDA Lack = "cuda"
	// Request is a flag, or a tool that nothing promises.
	Request Lack = "request"
)

// Skip skips a test, and says what it lacks.
func Skip(t testing.TB, lack Lack, format string, args ...any) {
	t.Helper()
	t.Skip(string(lack) + ": " + fmt.Sprintf(format, args...))
}

// OnlyInFull skips a test that is too slow for the sample.
func OnlyInFull(t testing.TB) {
	t.Helper()
	if !Full() {
		Skip(t, Request, "only make test-full runs this")
	}
}
