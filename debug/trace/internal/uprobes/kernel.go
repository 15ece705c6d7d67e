package uprobes

import (
	"errors"
	"fmt"
	"strings"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/btf"
	"golang.org/x/sys/unix"
)

// kernel has what the programs need to give a task the number that the tracer
// knows it by. eBPF's helpers can't, if either of them is in a container.
type kernel struct {
	// These are offsets in struct task_struct, struct pid and struct upid.
	groupLeader, threadPID    int32
	level, numbers            int32
	upidNumber, upidNamespace int32
	upidBytes                 int32

	ownLevel     int32
	ownNamespace uint64
}

func (k *kernel) readLayout() error {
	types, err := btf.LoadKernelSpec()
	if err != nil {
		return fmt.Errorf("the kernel does not describe its types (CONFIG_DEBUG_INFO_BTF): %w", err)
	}
	for name, fields := range map[string]map[string]*int32{
		"task_struct": {"group_leader": &k.groupLeader, "thread_pid": &k.threadPID},
		"pid":         {"level": &k.level, "numbers": &k.numbers},
		"upid":        {"nr": &k.upidNumber, "ns": &k.upidNamespace},
	} {
		var structure *btf.Struct
		if err := types.TypeByName(name, &structure); err != nil {
			return fmt.Errorf("the kernel's struct %s: %w", name, err)
		}
		if findFields(structure.Members, 0, fields); len(fields) > 0 {
			return fmt.Errorf("the kernel's struct %s lacks a field that offcc reads", name)
		}
		if name == "upid" {
			k.upidBytes = int32(structure.Size)
		}
	}
	return nil
}

// findFields removes from wanted what it finds, in structures without a name too.
func findFields(members []btf.Member, base int32, wanted map[string]*int32) {
	for _, member := range members {
		offset := base + int32(member.Offset.Bytes())
		if inner, ok := member.Type.(*btf.Struct); ok && member.Name == "" {
			findFields(inner.Members, offset, wanted)
		} else if place := wanted[member.Name]; place != nil {
			*place = offset
			delete(wanted, member.Name)
		}
	}
}

// findOwnNamespace runs a program once, as this process.
func (s *shared) findOwnNamespace() error {
	a, k := s.assemble(), &s.kernel
	a.currentTask()
	a.field(work, asm.DWord, work, k.threadPID)
	a.field(held, asm.Word, work, k.level)
	a.emit(asm.Mov.Reg(asm.R1, held), asm.Mul.Imm(asm.R1, k.upidBytes), asm.Add.Reg(work, asm.R1))
	a.field(work, asm.DWord, work, k.numbers+k.upidNamespace)
	a.emit(asm.LoadMapValue(asm.R1, s.counters.FD(), 0),
		asm.StoreMem(asm.R1, levelCounter, held, asm.DWord), asm.StoreMem(asm.R1, namespaceCounter, work, asm.DWord))
	program, err := a.load(ebpf.ProgramSpec{Name: "offcc_self", Type: ebpf.RawTracepoint})
	if err != nil {
		return err
	}
	_, err = program.Run(new(ebpf.RunOptions))
	if err = errors.Join(err, program.Close()); err != nil {
		return fmt.Errorf("can't run an eBPF program: %w", err)
	}
	k.ownLevel, k.ownNamespace = int32(s.counter(levelCounter)), s.counter(namespaceCounter)
	if k.ownNamespace == 0 {
		return errors.New("eBPF may not read the kernel's memory: is the kernel locked down?")
	}
	return nil
}

func capable(capability int) bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[capability/32].Effective&(1<<(capability%32)) != 0
}

// checkCapabilities names those that this process lacks for eBPF.
func checkCapabilities() error {
	var lacking []string
	if !capable(unix.CAP_BPF) {
		lacking = append(lacking, "CAP_BPF")
	}
	if !capable(unix.CAP_PERFMON) {
		lacking = append(lacking, "CAP_PERFMON")
	}
	if len(lacking) == 0 || capable(unix.CAP_SYS_ADMIN) {
		return nil
	}
	return fmt.Errorf("this process lacks %s", strings.Join(lacking, " and "))
}
