package codegen_test

import (
	"testing"

	"github.com/offcc/offcc/device/internal/pass/passtest"
	"github.com/offcc/offcc/device/nvptx/codegen"
)

func TestPasses(t *testing.T) { passtest.Golden(t, codegen.WrapHalves) }
