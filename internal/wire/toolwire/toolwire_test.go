package toolwire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"testing"

	"golang.org/x/sys/unix"
)

// Programs that are already linked depend on these.
func TestVersionOneIsFixed(t *testing.T) {
	if binary.Size(Greeting{}) != 16 || Limit != unix.RLIMIT_LOCKS || NewID(1).Socket() != "offcc-trace-1152006710932537345" ||
		Trace != (Tool{"trace", "OFFCC_TRACE_ID", 'P', 1}) || UseRing != 'R' {
		t.Errorf("limit %d, socket %s, tracer %+v", Limit, NewID(1).Socket(), Trace)
	}
	if ID(unix.RLIM_INFINITY).Valid() || ID(1024).Valid() || !NewID(1<<64-1).Valid() {
		t.Error("an ordinary limit can't be told from an ID")
	}
}

func TestChannel(t *testing.T) {
	var stream bytes.Buffer
	if err := errors.Join(NewChannel(&stream).Send(Hello{Version: 7}), NewChannel(&stream).Send("next")); err != nil {
		t.Fatal(err)
	}
	var hello Hello
	var next string
	err := errors.Join(NewChannel(&stream).Receive(&hello), NewChannel(&stream).Receive(&next))
	if end := NewChannel(&stream).Receive(&next); err != nil || hello.Version != 7 || next != "next" || end != io.EOF {
		t.Errorf("got %+v and %q, %v, and then %v", hello, next, err, end)
	}
	for _, damaged := range []string{"\x02", "\x02\x00\x00\x00", "\xff\xff\xff\xff{}", "\x01\x00\x00\x00{"} {
		if err := NewChannel(bytes.NewBufferString(damaged)).Receive(&hello); err == nil || err == io.EOF {
			t.Errorf("%q gives %v", damaged, err)
		}
	}
}
