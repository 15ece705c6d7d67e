package llvm

import "fmt"

// Reprint reads, verifies and prints text or bitcode. It has a context of its own,
// so that the names of the module's types stay free for a later Parse.
func Reprint(data []byte, name string) (string, error) {
	shared := process.context
	process.context = call("LLVMContextCreate")
	// The parser's own check ends the process on invalid IR, and drops invalid debug information.
	SetOptions("-disable-auto-upgrade-debug-info=true")
	defer func() {
		SetOptions("-disable-auto-upgrade-debug-info=false")
		call("LLVMContextDispose", process.context)
		process.context = shared
	}()
	m, err := Parse(data, name)
	if err != nil {
		return "", err
	}
	if err := m.Verify(); err != nil {
		return "", fmt.Errorf("%s: invalid IR: %w", name, err)
	}
	return m.String(), nil
}
