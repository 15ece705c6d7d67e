package cache

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/offcc/offcc/internal/system/files"
	"github.com/offcc/offcc/internal/testing/testtool"
)

func has(c *Cache, name string) bool {
	_, ok := c.Get(NewKey(name), func([][]byte) bool { return true })
	return ok
}

func TestKeysKeepBoundaries(t *testing.T) {
	if NewKey("ab", "c") == NewKey("a", "bc") {
		t.Error("two lists have one key")
	}
}

func TestAnyDamageIsAMiss(t *testing.T) {
	key := NewKey("k")
	whole := encode(key, [][]byte{[]byte("first"), nil})
	if parts, ok := decode(key, whole); !ok || len(parts) != 2 || string(parts[0]) != "first" {
		t.Fatalf("decode = %q, %v", parts, ok)
	}
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1
		_, cutOK := decode(key, whole[:i])
		if _, flippedOK := decode(key, flipped); cutOK || flippedOK {
			t.Fatalf("damage at byte %d was not seen", i)
		}
	}
	if _, ok := decode(NewKey("other"), whole); ok {
		t.Error("an entry served another key")
	}
}

func TestAnotherUsersEntryIsAMiss(t *testing.T) {
	c := &Cache{Dir: t.TempDir(), Limit: 1000}
	c.Put(NewKey("k"), nil)
	if !has(c, "k") {
		t.Fatal("the entry was not stored")
	}
	if err := os.Chown(c.path(NewKey("k")), os.Geteuid()+1, -1); err != nil {
		testtool.Skip(t, testtool.Machine, "only root can give a file away: %v", err)
	}
	if has(c, "k") {
		t.Error("it was a hit")
	}
}

func TestEvictsWhatWasUsedLongestAgo(t *testing.T) {
	c := &Cache{Dir: t.TempDir(), Limit: 3500}
	foreign := filepath.Join(c.Dir, "notes")
	if err := os.WriteFile(foreign, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for i, name := range []string{"used", "idle", "newer"} {
		c.Put(NewKey(name), make([]byte, 900))
		if err := os.Chtimes(c.path(NewKey(name)), time.Time{}, time.Unix(int64(i+1), 0)); err != nil {
			t.Fatal(err)
		}
	}
	has(c, "used")
	c.Put(NewKey("last"), make([]byte, 900))
	if !has(c, "used") || has(c, "idle") || !has(c, "newer") || !has(c, "last") {
		t.Errorf("the wrong entry went: %+v", c.Stats())
	}
	if err := c.Clear(); err != nil || c.Stats() != (Stats{}) {
		t.Errorf("after Clear: %+v, %v", c.Stats(), err)
	}
	if _, err := os.Stat(foreign); err != nil {
		t.Error(err)
	}
}

func TestClearRemovesOnlyEntries(t *testing.T) {
	c := &Cache{Dir: t.TempDir(), Limit: 1000}
	shard := filepath.Dir(c.path(NewKey("k")))
	foreign := []string{filepath.Join(c.Dir, "counters"), filepath.Join(c.Dir, countersName), c.path(NewKey("other cache's")), filepath.Join(shard, ".offcc-notes")}
	old := c.path(NewKey("old"))
	for _, path := range append(foreign, old) {
		text := "mine"
		if path == old {
			text = "offcc-cache-1\n"
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	c.Put(NewKey("k"), nil)
	if entries := c.Stats().Entries; entries != 2 {
		t.Errorf("there are %d entries", entries)
	}
	if err := errors.Join(c.Trim(1), c.Clear()); err != nil || has(c, "k") || files.Exists(old) {
		t.Errorf("an entry is left, with error %v", err)
	}
	for _, path := range foreign {
		if text, err := os.ReadFile(path); string(text) != "mine" {
			t.Errorf("%s has %q, with error %v", path, text, err)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	const users, rounds = 8, 40
	dir := t.TempDir()
	var group sync.WaitGroup
	for user := range users {
		group.Go(func() {
			c := &Cache{Dir: dir, Limit: 20 << 10}
			for round := range rounds {
				name := strconv.Itoa((user + round) % 30)
				want := bytes.Repeat([]byte(name), 700)
				parts, ok := c.Get(NewKey(name), func([][]byte) bool { return true })
				if !ok {
					c.Put(NewKey(name), want)
				} else if !bytes.Equal(parts[0], want) {
					t.Errorf("entry %s is wrong", name)
				}
			}
		})
	}
	group.Wait()
	// Each user may have had one entry on its way while another trimmed.
	if stats := (&Cache{Dir: dir}).Stats(); stats.Hits+stats.Misses != users*rounds || stats.Bytes > 20<<10+users*1500 {
		t.Errorf("got %+v", stats)
	}
}
