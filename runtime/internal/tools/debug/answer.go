package debug

import (
	"fmt"

	"github.com/offcc/offcc/internal/wire/debugwire"
	"github.com/offcc/offcc/runtime/internal/emu"
)

func (s *Stub) thread(number int) (emu.Inspector, int) {
	return s.waves[number/s.here.WavefrontSize].(emu.Inspector), number % s.here.WavefrontSize
}

func (s *Stub) answer(r *debugwire.Request) (reply debugwire.Reply, err error) {
	if s.waves == nil || r.Thread >= s.here.Threads || r.Thread < 0 && r.Op != debugwire.Stacks {
		return reply, fmt.Errorf("there is no thread %d", r.Thread)
	}
	wave, lane := s.thread(max(r.Thread, 0))
	switch r.Op {
	case debugwire.Stacks:
		reply.Stacks = append(reply.Stacks, wave.Stack(nil, lane))
		for number := 1; r.Thread < 0 && number < s.here.Threads; number++ {
			wave, lane = s.thread(number)
			reply.Stacks = append(reply.Stacks, wave.Stack(nil, lane))
		}
	case debugwire.Register:
		reply.Data = wave.Register(lane, r.Frame, r.Address)
	case debugwire.Locate:
		reply.Address, err = wave.Locate(lane, r.Frame, r.Symbol)
	case debugwire.Read:
		reply.Data = make([]byte, min(r.Size, debugwire.MaxTransfer))
		err = transfer(wave, lane, emu.Read, r, reply.Data)
	case debugwire.Write:
		err = transfer(wave, lane, emu.Write, r, r.Data)
	default:
		err = fmt.Errorf("the program's runtime does not know the request %q", r.Op)
	}
	return reply, err
}

func transfer(wave emu.Inspector, lane int, op emu.Op, r *debugwire.Request, buffer []byte) error {
	space, addr := emu.Global, r.Address
	switch r.Space {
	case debugwire.Generic:
		space, addr = wave.Resolve(addr)
	case debugwire.Shared:
		space = emu.Shared
	case debugwire.Private:
		space = emu.Private
	case debugwire.Global, debugwire.Constant:
	default:
		return fmt.Errorf("%s memory can't be inspected", r.Space)
	}
	if space == emu.Global {
		if _, err := wave.Memory().Find(op, addr, uint64(len(buffer))); err != nil {
			return err
		}
		if op == emu.Write {
			copy(emu.Bytes(addr, uint64(len(buffer))), buffer)
		} else {
			copy(buffer, emu.Bytes(addr, uint64(len(buffer))))
		}
		return nil
	}
	for i := range buffer {
		switch b := wave.Byte(lane, space, addr+uint64(i)); {
		case b == nil:
			return fmt.Errorf("%s memory has no address %#x", space, addr+uint64(i))
		case op == emu.Write:
			*b = buffer[i]
		default:
			buffer[i] = *b
		}
	}
	return nil
}
