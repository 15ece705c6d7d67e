package output

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"unsafe"
)

// A kind is an enum offcc_record_kind.
type kind uint8

const (
	kindText kind = iota + 1
	kindPrintf
	kindFailure
	kindExit
	kindTooLong
	kindFortran
	kindFlush
	kindAssert
	kindCount

	// These are flags.
	asksFlag kind = 1 << 6
	longFlag kind = 1 << 7
)

// failed is the answer of a call that has not worked.
const failed = -1

// fields reads a record's fields in order. Past the end it gives zero values,
// and sets short.
type fields struct {
	words []uint64
	short bool
}

func (f *fields) word() uint64 {
	if len(f.words) == 0 {
		f.short = true
		return 0
	}
	word := f.words[0]
	f.words = f.words[1:]
	return word
}

// bytes gives a string field, which is nil for a null pointer. It is valid
// until the next record is read.
func (f *fields) bytes() []byte {
	size := f.word()
	if size == math.MaxUint64 {
		return nil
	}
	if size > uint64(len(f.words))*8 {
		f.short = true
		return nil
	}
	if size == 0 {
		return []byte{}
	}
	text := unsafe.Slice((*byte)(unsafe.Pointer(&f.words[0])), size)
	f.words = f.words[(size+7)/8:]
	return text
}

// A printer turns records into output. It gathers consecutive text for one
// stream into one write.
type printer struct {
	sink    Sink
	stream  Stream
	pending []byte
	// These are the first of each that no End has claimed. lost says why some output was not written.
	failure *Failure
	lost    error
}

const pendingLimit = 64 << 10

var errTooLong = errors.New("the format and arguments of a device's output call exceed 1 MiB, which is too long for an image of offcc 0.2.0\nnote: link it again")

// print carries out a record, and gives its answer if it asks for one.
func (p *printer) print(k kind, f *fields, asks bool) (answer int) {
	var err error
	switch k {
	case kindText, kindPrintf:
		answer, err = p.printText(k, f, asks)
	case kindCount:
		f.word()
		_, answer, err = appendFormatted(nil, f.bytes(), f)
	case kindFortran:
		p.finish()
		answer, err = replayFortran(f, asks)
	case kindFlush:
		p.finish()
		answer, err = p.sink.Flush(Stream(f.word()))
	case kindFailure, kindAssert, kindExit:
		if failure := readFailure(k, f); p.failure == nil && !f.short {
			p.failure = failure
		}
	case kindTooLong:
		err = errTooLong
	default:
		err = errDamaged
	}
	if err == nil && f.short {
		err = errDamaged
	}
	if len(p.pending) > pendingLimit {
		p.finish()
	}
	if err != nil {
		p.lose(err)
		return failed
	}
	return answer
}

func (p *printer) printText(k kind, f *fields, asks bool) (answer int, err error) {
	// A call that asks is written by itself, so that a failed write is its own.
	if stream := Stream(f.word()); stream != p.stream || asks {
		p.finish()
		p.stream = stream
	}
	if text := f.bytes(); k == kindPrintf {
		p.pending, answer, err = appendFormatted(p.pending, text, f)
	} else if p.pending = append(p.pending, text...); f.word() != 0 {
		p.pending = append(p.pending, '\n')
	}
	if !asks {
		return 0, err
	}
	size := len(p.pending)
	switch written := p.finish(); {
	case k == kindText:
		return written, nil
	case written < size:
		return failed, err
	}
	return answer, err
}

func readFailure(k kind, f *fields) *Failure {
	message, file, function, number := string(f.bytes()), f.bytes(), f.bytes(), int(int32(f.word()))
	if k == kindExit {
		return &Failure{Message: message, Exit: true, Status: number}
	}
	if k == kindAssert {
		message = fmt.Sprintf("Assertion `%s' failed.", message)
	}
	if function != nil {
		message = fmt.Sprintf("%s: %s", function, message)
	}
	if file != nil {
		message = fmt.Sprintf("%s:%d: %s", file, number, message)
	}
	return &Failure{Message: message}
}

// finish writes the gathered text, and says how much of it the stream took.
func (p *printer) finish() int {
	if len(p.pending) == 0 {
		return 0
	}
	written, err := p.sink.Write(p.stream, p.pending)
	p.lose(err)
	if p.pending = p.pending[:0]; cap(p.pending) > Size {
		p.pending = nil
	}
	return written
}

func (p *printer) lose(why error) { p.lost = cmp.Or(p.lost, why) }

// outcome gives a kernel's error, given the device's.
func (p *printer) outcome(trap error) error {
	failure, lost := p.failure, p.lost
	p.lost = nil
	if trap == nil || failure == nil {
		return cmp.Or(trap, lost)
	}
	p.failure, failure.trap = nil, trap
	if failure.Exit && lost != nil {
		return lost
	}
	return failure
}
