package main

import (
	"strings"
	"testing"
)

const peerOutput = "map-to 0.1 1e9\nmap-from 0.1 1e9\ncopy 0.001 2e9\ntriad 0.001 3e9\nstencil 0.001 2e9\ndot 0.001 2e9\nempty 5e-06 0\n"

func TestTable(t *testing.T) {
	peer, err := parseMeasurements(peerOutput)
	if err != nil {
		t.Fatal(err)
	}
	ours, err := parseMeasurements(strings.NewReplacer("dot 0.001", "dot 0.002", "5e-06", "6e-06").Replace(peerOutput))
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(table(ours, peer)), " ")
	for _, row := range []string{"dot 1000.00 GB/s 2000.00 GB/s 0.500 0.900 MISSED", "empty 6.00 us 5.00 us 0.833 0.769 met"} {
		if !strings.Contains(got, row) {
			t.Errorf("%q is not in %q", row, got)
		}
	}
}

func TestIncompleteOutputIsRefused(t *testing.T) {
	for output, want := range map[string]string{"copy 1 2\n": "did not measure triad", peerOutput + "copy 0 1\n": "not a measurement"} {
		if _, err := parseMeasurements(output); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
