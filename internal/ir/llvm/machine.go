package llvm

import (
	"errors"
	"fmt"
	"unsafe"
)

// A Machine generates code for one processor.
type Machine uintptr

// MachineSpec describes a Machine.
type MachineSpec struct {
	// Backend is LLVM's name for the target, as in X86.
	Backend                    string
	Triple, Processor, Feature string
	// OptLevel is 0 to 3.
	OptLevel int
}

// NewMachine makes a machine for position-independent code.
func NewMachine(spec MachineSpec) (Machine, error) {
	// Not every back end has every part. One that LLVM lacks altogether fails the look-up below.
	for _, part := range []string{"TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"} {
		if name := "LLVMInitialize" + spec.Backend + part; exists(name) {
			call(name)
		}
	}
	var target, message uintptr
	if callBool("LLVMGetTargetFromTriple", uintptr(text(spec.Triple)), uintptr(unsafe.Pointer(&target)), uintptr(unsafe.Pointer(&message))) {
		return 0, errors.New(takeMessage(message))
	}
	const pic, defaultCodeModel = 2, 0
	return Machine(call("LLVMCreateTargetMachine", target, uintptr(text(spec.Triple)), uintptr(text(spec.Processor)),
		uintptr(text(spec.Feature)), uintptr(spec.OptLevel), pic, defaultCodeModel)), nil
}

// Adopt gives a module the machine's triple and data layout.
func (t Machine) Adopt(m Module) {
	m.SetTriple(takeMessage(call("LLVMGetTargetMachineTriple", uintptr(t))))
	call("LLVMSetModuleDataLayout", uintptr(m), call("LLVMCreateTargetDataLayout", uintptr(t)))
}

// Run runs a pipeline of passes, written as for `opt -passes=`. The machine may be 0.
func (t Machine) Run(m Module, pipeline string) error {
	options := call("LLVMCreatePassBuilderOptions")
	defer call("LLVMDisposePassBuilderOptions", options)
	call("LLVMPassBuilderOptionsSetSLPVectorization", options, 1)
	if failure := call("LLVMRunPasses", uintptr(m), uintptr(text(pipeline)), uintptr(t), options); failure != 0 {
		return fmt.Errorf("running %s: %s", pipeline, goString(call("LLVMGetErrorMessage", failure)))
	}
	return reportedError()
}

// A FileKind is a form of generated code.
type FileKind int

// The forms.
const (
	Assembly FileKind = iota
	Object
)

// Emit generates a module's code.
func (t Machine) Emit(m Module, kind FileKind) ([]byte, error) {
	var message, buffer uintptr
	if callBool("LLVMTargetMachineEmitToMemoryBuffer", uintptr(t), uintptr(m), uintptr(kind),
		uintptr(unsafe.Pointer(&message)), uintptr(unsafe.Pointer(&buffer))) {
		return nil, errors.New(takeMessage(message))
	}
	return takeBuffer(buffer), reportedError()
}

// RunBackEnd runs the back end's passes on IR, from after done, which may be empty, up to last. It leaves their result in m.
func (t Machine) RunBackEnd(m Module, done, last string) error {
	SetOptions("-stop-after=" + last)
	defer SetOptions("-stop-after=")
	_, err := t.EmitAfter(m, Assembly, done)
	return err
}

// EmitAfter is Emit for a module that RunBackEnd has taken as far as done, which may be empty.
func (t Machine) EmitAfter(m Module, kind FileKind, done string) ([]byte, error) {
	if done != "" {
		SetOptions("-start-after=" + done)
		defer SetOptions("-start-after=")
	}
	return t.Emit(m, kind)
}
