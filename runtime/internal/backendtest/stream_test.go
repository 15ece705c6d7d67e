package backendtest

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hostmem"
)

func TestOwnStreams(t *testing.T) {
	TestStreams(t, func(*testing.T) Subject {
		return Subject{Device: new(Device), Lazy: true,
			Trap: Kernel(func(*backend.Launch) error { return errors.New("trap") }),
			ScaleAdd: Kernel(func(l *backend.Launch) error {
				p := hostmem.At[uint32](hostmem.Addr(binary.LittleEndian.Uint64(l.Args)))
				*p = 3**p + binary.LittleEndian.Uint32(l.Args[8:])
				return nil
			})}
	})
}
