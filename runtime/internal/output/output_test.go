package output

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A fakeDevice writes records by the rules of offcc_output.h.
type fakeDevice struct {
	*Buffer
	cursor         atomic.Uint64
	stdout, stderr strings.Builder
}

func newFakeDevice() *fakeDevice {
	d := new(fakeDevice)
	d.Buffer = New(make([]byte, Size), Writers(&d.stdout, &d.stderr))
	return d
}

func number(n int64) []uint64  { return []uint64{uint64(n)} }
func float(x float64) []uint64 { return []uint64{math.Float64bits(x)} }
func null() []uint64           { return []uint64{math.MaxUint64} }

func text(s string) []uint64 {
	words := []uint64{uint64(len(s))}
	for padded := []byte(s + "\x00\x00\x00\x00\x00\x00\x00"); len(padded) >= 8; padded = padded[8:] {
		words = append(words, binary.LittleEndian.Uint64(padded))
	}
	return words
}

func (d *fakeDevice) awaitConsumed(position uint64) {
	for int64(atomic.LoadUint64(&d.header[consumedWord])-position) < 0 {
		runtime.Gosched()
	}
}

func (d *fakeDevice) reserve(size uint64) uint64 {
	consumed := atomic.LoadUint64(&d.header[consumedWord])
	if cursor := d.cursor.Load(); cursor < consumed {
		d.cursor.CompareAndSwap(cursor, consumed)
	}
	end := d.cursor.Add(size)
	atomic.StoreUint64(&d.header[reservedWord], end)
	d.awaitConsumed(end - max(size, ringWords))
	return end - size
}

// write gives the position at which the record ends.
func (d *fakeDevice) write(k kind, fields ...[]uint64) uint64 {
	words := append([]uint64{0, 0}, slices.Concat(fields...)...)
	size := uint64(len(words))
	if size >= ringWords {
		k |= longFlag
	}
	start := d.reserve(size)
	words[0], words[1] = start^stamp, size<<8|uint64(k)
	for at := start; len(words) > 0; {
		piece := words[:min(len(words), ringWords)]
		for i, word := range slices.Backward(piece) {
			atomic.StoreUint64(d.word(at+uint64(i)), word)
		}
		at, words = at+uint64(len(piece)), words[len(piece):]
		if k&longFlag != 0 {
			atomic.StoreUint64(&d.header[streamedWord], at)
		}
		if len(words) > 0 {
			d.awaitConsumed(at)
		}
	}
	return start + size
}

// ask gives the mailbox, once the answer is in it.
func (d *fakeDevice) ask(k kind, fields ...[]uint64) *uint64 {
	mailbox := d.word(d.write(k|asksFlag, append(fields, number(0))...) - 1)
	for atomic.LoadUint64(mailbox) == 0 {
		runtime.Gosched()
	}
	return mailbox
}

func take(mailbox *uint64) int { return int(atomic.SwapUint64(mailbox, 0)) - answerBias }

func (d *fakeDevice) puts(s string) { d.write(kindText, number(1), text(s), number(1)) }

func TestPrintf(t *testing.T) {
	const printfFails = "a result of -1, and no error"
	for _, c := range []struct {
		format    string
		arguments [][]uint64
		want      string
		problem   string
	}{
		{"%hhd %lu %#x|%%", [][]uint64{number(384), number(-1), number(255)}, "-128 18446744073709551615 0xff|%", ""},
		{"%*d|%.*f|%.*f", [][]uint64{number(-4), number(7), number(1), float(0.25), number(-1), float(2)}, "7   |0.2|2.000000", ""},
		{"%a %G %c", [][]uint64{float(1.5), float(math.Inf(-1)), number(0)}, "0x1.8p+0 -INF \x00", ""},
		{"%5s|%s|%s|%p", [][]uint64{text("ab"), text(""), null(), number(0)}, "   ab||(null)|(nil)", ""},
		{"%100d", [][]uint64{number(1)}, strings.Repeat(" ", 99) + "1", ""},
		{"%d %n %d", [][]uint64{number(1), number(2)}, "1  2", ""},
		{"%2$*3$d %1$Ld", [][]uint64{number(3), number(2), number(1)}, "  2 1", ""},
		{"%Lg %ls", [][]uint64{{3 << 62, 0x3fff}, text("a\x00\x00\x00b\x00\x00\x00")}, "1.5 ab", ""},
		{"%1100000d", [][]uint64{number(1)}, strings.Repeat(" ", 1099999) + "1", ""},
		{"50%\n", nil, "50%\n", ""},
		{"50%", nil, "50", printfFails},
		{"a%3000000000db", [][]uint64{number(1)}, "a", printfFails},
		{"a%mb", nil, "a", "no errno"},
		{"%v4f", nil, "", `conversion "%v"`},
		{"%d", nil, "", "no argument"},
	} {
		d := newFakeDevice()
		d.Begin()
		result := take(d.ask(kindPrintf, append([][]uint64{number(1), text(c.format)}, c.arguments...)...))
		problem, wantResult := "", len(c.want)
		if err := d.End(nil); err != nil {
			problem = err.Error()
		} else if result == failed {
			problem = printfFails
		}
		if c.problem != "" {
			wantResult = failed
		}
		if d.stdout.String() != c.want || result != wantResult || !strings.Contains(problem, c.problem) {
			t.Errorf("%q printed %.40q and gave %d and %q, want %.40q, %d and %q", c.format, &d.stdout, result, problem, c.want, wantResult, c.problem)
		}
	}
}

func TestAnAnswerStaysUntilItIsTaken(t *testing.T) {
	d := newFakeDevice()
	d.Begin()
	first := d.ask(kindText, number(1), text("abc"), number(1))
	if got := take(d.ask(kindCount, number(1), text("%5d"), number(1))); got != 5 {
		t.Errorf("counted %d bytes, want 5", got)
	}
	long := strings.Repeat("0123456789", Size/4)
	longAnswer := make(chan int)
	go func() { longAnswer <- take(d.ask(kindText, number(1), text(long), number(0))) }()
	time.Sleep(3 * slowestPoll)
	if got := take(first); got != 4 {
		t.Errorf("the first answer is %d, want 4", got)
	}
	if got := <-longAnswer; got != len(long) {
		t.Errorf("the long record's answer is %d, want %d", got, len(long))
	}
	if err := d.End(nil); err != nil || d.stdout.String() != "abc\n"+long {
		t.Errorf("printed %d bytes, with the error %v", d.stdout.Len(), err)
	}
}

func TestFailureBehindAnUnfinishedLongRecord(t *testing.T) {
	d := newFakeDevice()
	d.Begin()
	const size = ringWords + 100
	start := d.reserve(size)
	atomic.StoreUint64(d.word(start+1), size<<8|uint64(kindText|longFlag))
	atomic.StoreUint64(d.word(start), start^stamp)
	atomic.StoreUint64(&d.header[streamedWord], start+ringWords)
	d.write(kindFailure, text("why"), null(), null(), number(0))
	if err := d.End(errors.New("trap")); err.Error() != "why" {
		t.Errorf("got %q, want the kernel's own message", err)
	}
}

func TestOutputLargerThanTheRingKeepsEachThreadsOrder(t *testing.T) {
	const threads, lines = 4, 1000
	padding := strings.Repeat(".", 1000)
	d := newFakeDevice()
	var kernels sync.WaitGroup
	for thread := range threads {
		kernels.Go(func() {
			d.Begin()
			for line := range lines {
				d.puts(fmt.Sprint(thread, line, padding))
			}
			if err := d.End(nil); err != nil {
				t.Error(err)
			}
		})
	}
	kernels.Wait()
	var next [threads]int
	for line := range strings.Lines(d.stdout.String()) {
		thread := int(line[0] - '0')
		if want := fmt.Sprint(thread, next[thread], padding, "\n"); line != want {
			t.Fatalf("got %.20q, want %.20q", line, want)
		}
		next[thread]++
	}
	if next != [threads]int{lines, lines, lines, lines} {
		t.Errorf("the threads printed %v lines", next)
	}
}

func TestFailureBehindAnAbandonedRecord(t *testing.T) {
	d := newFakeDevice()
	trap := errors.New("trap")
	d.Begin()
	d.puts("before")
	d.reserve(9)
	d.write(kindAssert, text("n > 0"), text("a.c"), text("f"), number(12))
	d.write(kindFailure, text("second"), null(), null(), number(0))
	d.reserve(5)
	err := d.End(trap)
	if want := "a.c:12: f: Assertion `n > 0' failed."; err.Error() != want || !errors.Is(err, trap) {
		t.Errorf("got %q, want %q wrapping the trap", err, want)
	}

	d.Begin()
	d.puts("after")
	d.write(kindExit, null(), null(), null(), number(3))
	var failure *Failure
	if err := d.End(trap); !errors.As(err, &failure) || !failure.Exit || failure.Status != 3 {
		t.Errorf("got %v, want an exit with status 3", err)
	}
	if got := d.stdout.String(); got != "before\nafter\n" {
		t.Errorf("printed %q", got)
	}
}

func TestLostOutputIsAnErrorOfOneKernel(t *testing.T) {
	d := newFakeDevice()
	d.Begin()
	d.write(kindTooLong)
	if err := d.End(nil); !errors.Is(err, errTooLong) {
		t.Errorf("got %v, want %v", err, errTooLong)
	}
	d.Begin()
	if err := d.End(nil); err != nil {
		t.Errorf("the next kernel got %v", err)
	}
}

// hugeField matches the formats that may ask for gigabytes, which printf must then give.
var hugeField = regexp.MustCompile(`[0-9]{7}|\*`)

func FuzzRecord(f *testing.F) {
	f.Add(uint8(kindPrintf), "%5s %lld", []byte("\x02\x00\x00\x00\x00\x00\x00\x00ab......"))
	f.Add(uint8(kindAssert), "x", []byte{})
	f.Add(uint8(kindFortran), "(i3)", []byte("\x01\x00\x00\x00\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, k uint8, format string, rest []byte) {
		if len(format)+len(rest) > 256 || hugeField.MatchString(format) {
			t.Skip()
		}
		d := newFakeDevice()
		d.Begin()
		d.write(kind(k), number(1), text(format), text(string(rest))[1:])
		d.puts("end")
		_ = d.End(errors.New("trap"))
		if !strings.HasSuffix(d.stdout.String(), "end\n") {
			t.Errorf("the next record was lost: %q", &d.stdout)
		}
	})
}
