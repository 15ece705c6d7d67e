package lanes_test

import (
	"testing"

	"github.com/offcc/offcc/device/amdgpu/internal/lanes"
	"github.com/offcc/offcc/device/internal/pass/passtest"
)

func TestPasses(t *testing.T) { passtest.Golden(t, lanes.MarkWaits, lanes.Schedule) }
