package output

/*
#define _GNU_SOURCE
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

// Gives null unless the address is of an open FILE, whose first word glibc marks.
// Where the system won't say whether it can be read, it is taken on trust.
static FILE *file_of(uintptr_t stream) {
	if (stream == 1 || stream == 2)
		return stream == 1 ? stdout : stderr;
	uint32_t flags;
	struct iovec to = {&flags, sizeof flags}, from = {(void *)stream, sizeof flags};
	if (process_vm_readv(gettid(), &to, 1, &from, 1, 0) < 0)
		return errno == EFAULT ? NULL : (FILE *)stream;
	return flags >> 16 == 0xfbad ? (FILE *)stream : NULL;
}

// These give NO_FILE, or their function's result.
enum { NO_FILE = -2 };

static long write_stream(uintptr_t stream, const char *text, size_t size) {
	FILE *file = file_of(stream);
	return file ? (long)fwrite(text, 1, size, file) : NO_FILE;
}

static long flush_stream(uintptr_t stream) {
	FILE *file = stream ? file_of(stream) : NULL;
	return file || !stream ? fflush(file) : NO_FILE;
}
*/
import "C"

import (
	"fmt"
	"io"
)

// A Stream is a standard stream's file descriptor, or the address of a FILE that the host has opened.
type Stream uint64

// The standard streams. allStreams is only for Flush.
const (
	allStreams Stream = iota
	Stdout
	Stderr
)

// A Sink takes a device's text. Its results are those of fwrite and fflush, for
// the kernel to judge. An error means that there is no such stream.
type Sink interface {
	Write(stream Stream, text []byte) (int, error)
	Flush(stream Stream) (int, error)
}

// Stdio writes through C's streams, which keeps the text in order with the host program's own.
func Stdio() Sink { return stdio{} }

type stdio struct{}

func (stdio) Write(stream Stream, text []byte) (int, error) {
	return stdioResult(stream, C.write_stream(C.uintptr_t(stream), cString(text), C.size_t(len(text))))
}

func (stdio) Flush(stream Stream) (int, error) {
	return stdioResult(stream, C.flush_stream(C.uintptr_t(stream)))
}

func stdioResult(stream Stream, result C.long) (int, error) {
	if result == C.NO_FILE {
		return failed, fmt.Errorf("device code has written to %#x, which is not a FILE that the host has open\n"+
			"note: give the region the pointer's value, and do not map what it points to", uint64(stream))
	}
	return int(result), nil
}

// Writers writes to Go writers.
func Writers(stdout, stderr io.Writer) Sink { return writers{Stdout: stdout, Stderr: stderr} }

type writers map[Stream]io.Writer

func (w writers) Write(stream Stream, text []byte) (int, error) {
	if w[stream] == nil {
		return failed, fmt.Errorf("device code has written to %#x, but a Go program's kernels have only stdout and stderr", uint64(stream))
	}
	written, _ := w[stream].Write(text)
	return written, nil
}

func (writers) Flush(Stream) (int, error) { return 0, nil }
