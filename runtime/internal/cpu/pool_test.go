package cpu

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hostmem"
)

func TestBlocksAreAlignedAndDisjoint(t *testing.T) {
	var p pool
	random := rand.New(rand.NewPCG(3, 4))
	live := make(map[hostmem.Addr]uint64)
	for range 3000 {
		size := random.Uint64N(1 << random.IntN(20))
		addr, err := p.alloc(size)
		if err != nil || addr%256 != 0 {
			t.Fatalf("%d bytes: %#x, %v", size, addr, err)
		}
		for other, otherSize := range live {
			if addr < other+hostmem.Addr(max(otherSize, 1)) && other < addr+hostmem.Addr(max(size, 1)) {
				t.Fatalf("%d bytes at %#x overlap %d at %#x", size, addr, otherSize, other)
			}
			if random.IntN(40) == 0 {
				delete(live, other)
				if err := p.free(other); err != nil {
					t.Fatal(err)
				}
			}
		}
		live[addr] = size
	}
	if len(p.idle) > maxIdleBlocks {
		t.Errorf("%d idle blocks are kept", len(p.idle))
	}
	if err := p.close(); err != nil {
		t.Error(err)
	}
}

func TestPoolFailures(t *testing.T) {
	var p pool
	for _, size := range []uint64{1 << 60, 1<<64 - 1} {
		if _, err := p.alloc(size); !errors.Is(err, backend.ErrOutOfMemory) {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
	addr, err := p.alloc(8)
	if err != nil || p.free(addr+8) == nil || p.free(addr) != nil || p.free(addr) == nil {
		t.Errorf("an inner pointer or a second free was accepted (%v)", err)
	}
}

func TestDamagedImageIsRefused(t *testing.T) {
	_, err := new(device).Load(&offload.Image{Kind: offload.Object, Triple: "x86_64-pc-linux-gnu", Data: []byte("no ELF file")})
	if err == nil || !strings.HasPrefix(err.Error(), "dlopen: ") {
		t.Errorf("got %v", err)
	}
}
