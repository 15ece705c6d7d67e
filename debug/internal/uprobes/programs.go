package uprobes

import (
	"unsafe"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"

	"github.com/offcc/offcc/internal/tracewire"
)

// forkProgram gives a new process its parent's membership. That also clears what
// an earlier process with the same number has left, so exits need no program.
func (s *shared) forkProgram() (*ebpf.Program, error) {
	const childArgument = 8
	a := s.assemble()
	a.emit(asm.LoadMem(work, context, childArgument, asm.DWord))
	a.processNumber(held)
	// A parent outside the tracer's namespace leaves the child's byte as it is.
	a.currentTask()
	a.processNumber(process)
	// For a new thread there is nothing to do, and a store could undo the tracer's.
	a.emit(asm.JEq.Reg(process, held, done))
	a.membership(process)
	a.emit(asm.LoadMem(asm.R2, asm.R1, 0, asm.Byte))
	a.membership(held)
	a.emit(asm.StoreMem(asm.R1, 0, asm.R2, asm.Byte))
	return a.load(ebpf.ProgramSpec{Name: "offcc_fork", Type: ebpf.RawTracepoint})
}

// recordArguments is how every probe of the runtime ends its list: with the record.
const recordArguments = " 8@%r9"

// recordProgram copies the runtime's record into the ring, with the process's number.
func (s *shared) recordProgram() (*ebpf.Program, error) {
	var header tracewire.Header
	a := s.assemble()
	a.onlyMembers()
	a.emit(asm.LoadMem(context, context, savedR9, asm.DWord))
	a.read(asm.FnProbeReadUser, scratch, int32(unsafe.Sizeof(header.Size)), context, 0)
	a.emit(asm.JNE.Imm(asm.R0, 0, lose), asm.LoadMem(held, asm.RFP, scratch, asm.Half))
	// The verifier wants each reservation's size to be a constant.
	for _, size := range []int{128, 160, 192, 224, 256, 320, 384, 512, 1024, tracewire.MaxBytes} {
		a.unless(held, asm.JGT, int32(size), func() {
			a.emit(asm.LoadMapPtr(asm.R1, s.events.FD()), asm.Mov.Imm(asm.R2, int32(size)), asm.Mov.Imm(asm.R3, 0),
				asm.FnRingbufReserve.Call(), asm.JEq.Imm(asm.R0, 0, lose), asm.Mov.Reg(work, asm.R0))
			// A failed read leaves zeros, which the reader counts as a loss.
			a.emit(asm.Mov.Reg(asm.R1, work), asm.Mov.Reg(asm.R2, held), asm.Mov.Reg(asm.R3, context), asm.FnProbeReadUser.Call(),
				asm.StoreMem(work, int16(unsafe.Offsetof(header.Process)), process, asm.Word))
			a.wakeFlags(asm.R2)
			a.emit(asm.Mov.Reg(asm.R1, work), asm.FnRingbufSubmit.Call(), asm.Ja.Label(done))
		})
	}
	a.emit(asm.Ja.Label(lose))
	return a.load(s.uprobeSpec("offcc_record"))
}

func (s *shared) uprobeSpec(name string) ebpf.ProgramSpec {
	spec := ebpf.ProgramSpec{Name: name, Type: ebpf.Kprobe}
	if s.multi {
		spec.AttachType = ebpf.AttachTraceUprobeMulti
	}
	return spec
}
