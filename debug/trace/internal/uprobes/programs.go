package uprobes

import (
	"unsafe"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"

	"github.com/offcc/offcc/internal/wire/tracewire"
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

// A batchHeader precedes a batch in the ring. Padding may follow the batch.
type batchHeader struct {
	// bytes is not zero, which tells a batch from an entrycalls.Call.
	bytes, process uint32
}

const batchHeaderBytes = int32(unsafe.Sizeof(batchHeader{}))

// batchProgram copies the runtime's records into the ring.
func (s *shared) batchProgram() (*ebpf.Program, error) {
	a := s.assemble()
	a.atStake = asm.LoadMem(asm.R2, context, savedRDX, asm.DWord)
	a.onlyMembers()
	a.emit(asm.LoadMem(held, context, savedRSI, asm.DWord), asm.JEq.Imm(held, 0, done))
	// The verifier wants each reservation's size to be a constant. These are 192, 256, 384, 512 and so on.
	for power := int32(256); power <= tracewire.MaxBatchBytes; power *= 2 {
		for _, size := range []int32{power / 4 * 3, power} {
			a.unless(held, asm.JGT, size, func() { a.copyBatch(size) })
		}
	}
	a.emit(asm.Ja.Label(lose))
	return a.load(s.uprobeSpec("offcc_batch"))
}

func (a *assembler) copyBatch(room int32) {
	var header batchHeader
	a.emit(asm.LoadMapPtr(asm.R1, a.events.FD()), asm.Mov.Imm(asm.R2, batchHeaderBytes+room), asm.Mov.Imm(asm.R3, 0),
		asm.FnRingbufReserve.Call(), asm.JEq.Imm(asm.R0, 0, lose), asm.Mov.Reg(work, asm.R0),
		asm.StoreMem(work, int16(unsafe.Offsetof(header.bytes)), held, asm.Word),
		asm.StoreMem(work, int16(unsafe.Offsetof(header.process)), process, asm.Word),
		asm.Mov.Reg(asm.R1, work), asm.Add.Imm(asm.R1, batchHeaderBytes), asm.Mov.Reg(asm.R2, held),
		asm.LoadMem(asm.R3, context, savedRDI, asm.DWord), asm.FnProbeReadUser.Call())
	a.unless(asm.R0, asm.JEq, 0, func() {
		a.emit(asm.Mov.Reg(asm.R1, work), asm.Mov.Imm(asm.R2, 0), asm.FnRingbufDiscard.Call(), asm.Ja.Label(lose))
	})
	a.wakeFlags(asm.R2)
	a.emit(asm.Mov.Reg(asm.R1, work), asm.FnRingbufSubmit.Call(), asm.Ja.Label(done))
}

func (s *shared) uprobeSpec(name string) ebpf.ProgramSpec {
	spec := ebpf.ProgramSpec{Name: name, Type: ebpf.Kprobe}
	if s.multi {
		spec.AttachType = ebpf.AttachTraceUprobeMulti
	}
	return spec
}
