package emu

import "math/bits"

// WordBytes is the size of the word on which compilers do an atomic update of one or two bytes.
const WordBytes = 4

// An Alteration is the bytes from From up to To of an update's word. The update leaves the others as they are.
type Alteration struct{ From, To uint64 }

// Altered finds what an update of a word may change, whatever the word holds. A compare-and-swap
// shows that only on the value that it expects, which is one of its operands.
func Altered(update func(old, x, y uint64) uint64, x, y uint64) Alteration {
	// A small number in each byte shows that a floating-point sum may change them all.
	const all, lowBits = 1<<(8*WordBytes) - 1, 0x01010101
	x, y = x&all, y&all
	var changed uint32
	for _, old := range [...]uint64{0, all, lowBits, x, y} {
		changed |= uint32(update(old, x, y) ^ old)
	}
	if changed == 0 {
		return Alteration{}
	}
	return Alteration{uint64(bits.TrailingZeros32(changed) / 8), uint64(bits.Len32(changed)+7) / 8}
}

// Reach is how many of the word's bytes must be valid, counted from its start.
func (a Alteration) Reach() uint64 { return max(a.To, 1) }
