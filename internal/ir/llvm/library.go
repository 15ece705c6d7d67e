// Package llvm is a thin binding of LLVM's C API, loaded at run time.
//
// LLVM's fatal errors end the process and its options are global, so it
// belongs in a worker process that does one job at a time. For the same reason
// there is one library and one context per process, and nothing here is safe for
// concurrent use. Handles are not freed one by one: Reset or the process's end frees all.
package llvm

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/offcc/offcc/internal/build/toolchain"
)

// process is the state that LLVM itself keeps per process.
var process struct {
	library      uintptr
	symbols      map[string]uintptr
	context      uintptr
	builder      uintptr
	onDiagnostic uintptr
	diagnostics  []diagnostic
}

type diagnostic struct {
	fatal bool
	text  string
}

// Open loads libLLVM. Later calls do nothing.
func Open(path string) error {
	if process.library != 0 {
		return nil
	}
	library, err := purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err != nil {
		return fmt.Errorf("can't load LLVM: %w\nnote: install it with: %s", err, toolchain.InstallLLVM)
	}
	if _, err := purego.Dlsym(library, "LLVMParseIRInContext2"); err != nil {
		return fmt.Errorf("%s is older than LLVM %s\nnote: install that with: %s", path, toolchain.LLVMVersion, toolchain.InstallLLVM)
	}
	process.library = library
	process.symbols = map[string]uintptr{}
	process.onDiagnostic = purego.NewCallback(recordDiagnostic)
	newContext()
	return nil
}

// Reset frees every module, type and value, so that what follows finds the context as a new process would.
func Reset() {
	call("LLVMDisposeBuilder", process.builder)
	call("LLVMContextDispose", process.context)
	process.diagnostics = nil
	newContext()
}

func newContext() {
	process.context = call("LLVMContextCreate")
	process.builder = call("LLVMCreateBuilderInContext", process.context)
	call("LLVMContextSetDiagnosticHandler", process.context, process.onDiagnostic, 0)
}

func recordDiagnostic(info, _ uintptr) {
	const errorSeverity, warningSeverity = 0, 1
	severity := callInt("LLVMGetDiagInfoSeverity", info)
	if severity == errorSeverity || severity == warningSeverity {
		text := strings.TrimSpace(takeMessage(call("LLVMGetDiagInfoDescription", info)))
		process.diagnostics = append(process.diagnostics, diagnostic{severity == errorSeverity, text})
	}
}

// Warnings returns what LLVM has warned of since the last call.
func Warnings() []string {
	return takeDiagnostics(false)
}

// reportedError gathers the errors that LLVM gave to the diagnostic handler.
func reportedError() error {
	if texts := takeDiagnostics(true); len(texts) > 0 {
		return errors.New(strings.Join(texts, "\n"))
	}
	return nil
}

func takeDiagnostics(fatal bool) []string {
	var taken []string
	var kept []diagnostic
	for _, d := range process.diagnostics {
		if d.fatal == fatal {
			taken = append(taken, d.text)
		} else {
			kept = append(kept, d)
		}
	}
	process.diagnostics = kept
	return taken
}

// SetOptions passes options to LLVM's own command line, as -mllvm does.
func SetOptions(options ...string) {
	argv := []*byte{cString("offcc")}
	for _, option := range options {
		argv = append(argv, cString(option))
	}
	call("LLVMParseCommandLineOptions", uintptr(len(argv)), uintptr(unsafe.Pointer(&argv[0])), 0)
}

// call calls a function of the C API. Pointers converted in the argument list
// stay alive and in place until it returns.
//
//go:uintptrescapes
func call(name string, args ...uintptr) uintptr {
	address, ok := process.symbols[name]
	if !ok {
		var err error
		if address, err = purego.Dlsym(process.library, name); err != nil {
			panic(err)
		}
		process.symbols[name] = address
	}
	return invoke(address, args)
}

func exists(name string) bool {
	_, err := purego.Dlsym(process.library, name)
	return err == nil
}

// callInt is call for a 32-bit result, whose register's upper half is garbage.
//
//go:uintptrescapes
func callInt(name string, args ...uintptr) int {
	return int(int32(call(name, args...)))
}

//go:uintptrescapes
func callBool(name string, args ...uintptr) bool {
	return callInt(name, args...) != 0
}

func cBool(b bool) uintptr {
	if b {
		return 1
	}
	return 0
}

func cString(s string) *byte {
	return &append([]byte(s), 0)[0]
}

func text(s string) unsafe.Pointer {
	return unsafe.Pointer(cString(s))
}

func array[T ~uintptr](items []T) unsafe.Pointer {
	return unsafe.Pointer(unsafe.SliceData(items))
}

// cBytes views memory that LLVM owns.
func cBytes(address, size uintptr) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size)
}

func goString(address uintptr) string {
	if address == 0 {
		return ""
	}
	var size uintptr
	for cBytes(address+size, 1)[0] != 0 {
		size++
	}
	return string(cBytes(address, size))
}

// sizedString calls a function that gives its result's length through its last argument.
func sizedString(name string, handle uintptr) string {
	var size uintptr
	address := call(name, handle, uintptr(unsafe.Pointer(&size)))
	return string(cBytes(address, size))
}

func takeMessage(address uintptr) string {
	s := goString(address)
	call("LLVMDisposeMessage", address)
	return s
}

func takeBuffer(buffer uintptr) []byte {
	data := append([]byte(nil), cBytes(call("LLVMGetBufferStart", buffer), call("LLVMGetBufferSize", buffer))...)
	call("LLVMDisposeMemoryBuffer", buffer)
	return data
}

// list follows one of the API's linked lists. It returns a copy, so the caller
// may change the list meanwhile.
func list[T ~uintptr](first, next string, owner uintptr) []T {
	var items []T
	for item := call(first, owner); item != 0; item = call(next, item) {
		items = append(items, T(item))
	}
	return items
}
