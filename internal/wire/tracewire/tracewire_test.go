package tracewire

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func sample() Record {
	return Record{Header: Header{Kind: CopyToDevice, Thread: 7, Start: 100, Duration: 5, Bytes: 4096, Host: 0x1000, Addr: 0x2000},
		Name: "a[0:n]", Location: "main.c:12", Region: "kernel"}
}

func encode(r Record) []byte { return r.Append(nil) }

// Programs that are already linked depend on these.
func TestVersionOneIsFixed(t *testing.T) {
	if HeaderBytes != 96 || RingBytes != 128+1<<20 || Version != 1 {
		t.Errorf("header %d, ring %d, version %d", HeaderBytes, RingBytes, Version)
	}
}

func TestLongTextKeepsItsEnds(t *testing.T) {
	long := "begin" + strings.Repeat("x", 5000) + "_l42"
	var got Record
	if err := got.Decode(encode(Record{Name: long, Location: long, Region: long})); err != nil {
		t.Fatal(err)
	}
	if len(got.Region) != MaxText || !strings.HasPrefix(got.Region, "begin") || !strings.HasSuffix(got.Region, "_l42") {
		t.Errorf("the text became %q", got.Region)
	}
}

func TestRefusals(t *testing.T) {
	for want, damage := range map[string]func([]byte) []byte{
		"its header needs 96": func(b []byte) []byte { return b[:50] },
		"with 104 bytes left": func(b []byte) []byte { return b[:104] },
		"its size is 8,":      func(b []byte) []byte { b[0] = 8; return b },
		"of version 2,":       func(b []byte) []byte { b[2] = 2; return b },
		"its kind is 8":       func(b []byte) []byte { b[3] = 8; return b },
		"takes -":             func(b []byte) []byte { b[31] = 0x80; return b },
		"a text has no end":   func(b []byte) []byte { b[0] = 104; return b },
	} {
		if err := new(Record).Decode(damage(encode(sample()))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error is %v, want %q", err, want)
		}
	}
}

func TestRingWrapsAndFills(t *testing.T) {
	ring := RingAt(make([]byte, RingBytes))
	named := func(i uint64) string { return fmt.Sprint(strings.Repeat("n", int(i%700)), i) }
	var sent, taken uint64
	for range 3 {
		wakes := 0
		for written := true; written; {
			var wake bool
			if written, wake = ring.Write(encode(Record{Header: Header{Bytes: sent}, Name: named(sent)})); written {
				sent++
			}
			if wake {
				wakes++
			}
		}
		err := ring.Drain(func(r *Record) {
			if r.Bytes != taken || r.Name != named(taken) {
				t.Fatalf("record %d is %+v", taken, r)
			}
			taken++
		})
		if err != nil || taken != sent || wakes != 2 {
			t.Fatalf("took %d of %d records, with %d wakes: %v", taken, sent, wakes, err)
		}
	}
}

// FuzzRing reads a ring whose writer has stored anything at all.
func FuzzRing(f *testing.F) {
	one := encode(sample())
	f.Add(one, uint64(0), uint64(len(one)))
	f.Add(slices.Concat(one, encode(Record{Header: Header{Kind: KernelDone, DeviceTime: 3}}), one), uint64(ringCapacity-40), uint64(2*len(one)+104))
	f.Add(one, uint64(1<<64-8), uint64(ringCapacity+1))
	ring := RingAt(make([]byte, RingBytes))
	f.Fuzz(func(t *testing.T, data []byte, start, claimed uint64) {
		data = data[:min(len(data), ringCapacity)]
		ring.read.Store(start)
		ring.written.Store(start)
		ring.Write(data)
		ring.written.Store(start + claimed)
		var total uint64
		err := ring.Drain(func(r *Record) {
			total += uint64(r.Size)
			var again Record
			if err := again.Decode(encode(*r)); err != nil {
				t.Fatal(err)
			}
			if again.Size = r.Size; again != *r {
				t.Fatalf("%+v became %+v", *r, again)
			}
		})
		_, newer := errors.AsType[VersionError](err)
		if err == nil && total != claimed || err != nil && !newer && !errors.Is(err, ErrDamaged) {
			t.Fatalf("took %d of %d bytes: %v", total, claimed, err)
		}
		ring.read.Store(start)
		ring.written.Store(start)
		ring.Write(make([]byte, len(data)))
	})
}
