package llvm

import "fmt"

// ParseVerified reads text or bitcode, and verifies all of it. Parse alone ends
// the process on some invalid IR, and drops debug information that is invalid.
func ParseVerified(data []byte, name string) (Module, error) {
	SetOptions("-disable-auto-upgrade-debug-info=true")
	defer SetOptions("-disable-auto-upgrade-debug-info=false")
	m, err := Parse(data, name)
	if err != nil {
		return 0, err
	}
	if err := m.Verify(); err != nil {
		return 0, fmt.Errorf("%s: invalid IR: %w", name, err)
	}
	return m, nil
}

// Reprint reads, verifies and prints text or bitcode. It has a context of its own,
// so that the names of the module's types stay free for a later Parse.
func Reprint(data []byte, name string) (string, error) {
	shared := process.context
	process.context = call("LLVMContextCreate")
	defer func() {
		call("LLVMContextDispose", process.context)
		process.context = shared
	}()
	m, err := ParseVerified(data, name)
	if err != nil {
		return "", err
	}
	return m.String(), nil
}
