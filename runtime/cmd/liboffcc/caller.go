package main

// #include "caller.h"
import "C"

import (
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/tools/trace"
)

func init() {
	trace.Caller = func() hostmem.Addr { return hostmem.Addr(C.shim_current_caller()) }
}
