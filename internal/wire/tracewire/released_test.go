package tracewire

import (
	"fmt"
	"os"
	"slices"
	"testing"
)

// A program keeps the runtime that it was linked with. The answer is that release's own k.json.
func TestReadsReleasedRecords(t *testing.T) {
	used, err := os.ReadFile("../../../testdata/released/0.2.0/k.ring")
	if err != nil {
		t.Fatal(err)
	}
	memory := make([]byte, RingBytes)
	copy(memory, used)
	var got []string
	err = RingAt(memory).Drain(func(r *Record) {
		got = append(got, fmt.Sprint(r.Kind, " ", r.Bytes, " bytes, ", r.Block[0], " threads"))
	})
	want := []string{"load 6808 bytes, 0 threads", "alloc 16 bytes, 0 threads", "to-device 4 bytes, 0 threads", "launch 0 bytes, 256 threads",
		"done 0 bytes, 256 threads", "from-device 4 bytes, 0 threads", "free 16 bytes, 0 threads"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
