package main

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestSamplersTakeTurns(t *testing.T) {
	var order []int
	from := func(id int, values ...float64) sampler {
		return func() ([]float64, error) {
			value := values[0]
			order, values = append(order, id), values[1:]
			return []float64{value, -value}, nil
		}
	}
	got, err := medians(4, from(0, 1, 100, 3, 2), from(1, 7, 7, 9, 0))
	if err != nil || !slices.Equal(got[0], []float64{2.5, -2.5}) || !slices.Equal(got[1], []float64{7, -7}) {
		t.Errorf("got %v, %v", got, err)
	}
	if want := []int{0, 1, 1, 0, 0, 1, 1, 0}; !slices.Equal(order, want) {
		t.Errorf("they ran in the order %v", order)
	}
}

func TestVerdicts(t *testing.T) {
	for g, want := range map[goal]string{
		{ratioAtMost, 0.5}: "met", {ratioAtMost, 0.49}: "MISSED", {ratioAtLeast, 0.5}: "met", {ratioAtLeast, 0.51}: "MISSED",
		{figureAtMost, 20}: "met", {figureAtMost, 19}: "MISSED",
	} {
		if line := (result{"time", "peer", "ms", 20, 40, g}).line("row"); !strings.Contains(line, " "+want+" ") || !strings.Contains(line, " 0.50 ") {
			t.Errorf("%v gives %s", g, line)
		}
	}
}

func TestRowsAreSelectedByName(t *testing.T) {
	if rows, err := selectRows("^cold/.*sm_90"); err != nil || len(rows) != 2 {
		t.Errorf("got %d rows, %v", len(rows), err)
	}
	for _, pattern := range []string{"nothing", "("} {
		if _, err := selectRows(pattern); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
}

// Two grandchildren hold 20 MB each at the same time.
func TestMemoryOfConcurrentProcessesIsAdded(t *testing.T) {
	const hold = `sh -c 'x=$(head -c 20000000 /dev/zero | tr "\0" x); echo; read y <&3'`
	input, release, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", hold+" & "+hold+" & wait")
	cmd.ExtraFiles = []*os.File{input}
	ready, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	for i := 0; i < 2 && err == nil; i++ {
		_, err = ready.Read(make([]byte, 1))
	}
	if err != nil {
		t.Fatal(err)
	}
	if got := residentBelow(strconv.Itoa(os.Getpid())); got < 40e6 || got > 200e6 {
		t.Errorf("got %d bytes", got)
	}
	_, _ = release.Close(), cmd.Wait()
}
