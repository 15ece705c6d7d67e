package program

import "testing"

func TestProgramsAreLegal(t *testing.T) {
	for seed := range uint64(3000) {
		if _, err := Generate(seed, seed%4 >= 2).Interpret(Separate); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}
