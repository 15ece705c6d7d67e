package plan

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
)

func TestJobserver(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "jobserver")
	if err := unix.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	server, err := os.OpenFile(pipe, os.O_RDWR, 0)
	if err == nil {
		_, err = server.WriteString("ab")
	}
	if err != nil {
		t.Fatal(err)
	}
	slots := NewSlots("-j3 --jobserver-auth=fifo:"+pipe, 100)
	defer slots.Close()
	held := make(chan func(), 10)
	var group sync.WaitGroup
	var running atomic.Int32
	for range cap(held) {
		group.Go(func() {
			release, err := slots.Acquire(t.Context())
			if err != nil || running.Add(1) > 3 {
				t.Errorf("%v, with %d running", err, running.Load())
			}
			held <- release
		})
	}
	// Three slots must be had at once: our own, and make's two tokens.
	releases := []func(){<-held, <-held, <-held}
	for i := range cap(held) {
		running.Add(-1)
		releases[i]()
		if len(releases) < cap(held) {
			releases = append(releases, <-held)
		}
	}
	group.Wait()
	tokens := make([]byte, 10)
	n, err := server.Read(tokens)
	if got := string(tokens[:n]); errors.Join(err, server.Close()) != nil || got != "ab" && got != "ba" {
		t.Errorf("make got back %q, %v", got, err)
	}
}

func TestClosedJobserverMeansOneJob(t *testing.T) {
	slots := NewSlots(" -j8 --jobserver-auth=900,901", 100)
	if _, err := slots.Acquire(t.Context()); err != nil || len(slots.own) != 0 {
		t.Errorf("%v, with %d slots left", err, len(slots.own))
	}
}
