// Package offcc carries the sources of the host runtime, which the compiler builds
// on the user's machine, so that an installed offcc needs no checkout. It is at
// the root because only there can go:embed reach them all.
//
// The compiler is cmd/offcc, and the Go API for launching kernels is package runtime.
package offcc

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
)

//go:embed go.mod go.sum runtime device/amdgpu/*.go device/nvptx/*.go internal/wire/checkwire internal/wire/debugwire internal/format/elffile internal/format/hsaco internal/format/offload internal/system/procmaps internal/format/ptx internal/wire/toolwire internal/wire/tracewire
var sources embed.FS

// RuntimeSources is a module that holds runtime/cmd/liboffcc and all it imports from this one.
func RuntimeSources() fs.FS { return sources }

// RuntimeID changes whenever the runtime's sources do, their tests aside.
func RuntimeID() string { return runtimeID() }

var runtimeID = sync.OnceValue(func() string {
	hash, buffer := sha256.New(), make([]byte, 16<<10)
	// Reading embedded files can't fail.
	_ = fs.WalkDir(sources, ".", func(path string, entry fs.DirEntry, _ error) error {
		if entry.Name() == "testdata" {
			return fs.SkipDir
		}
		if !entry.IsDir() && !strings.HasSuffix(path, "_test.go") {
			// Every link comes here, and ReadFile would copy megabytes into new memory.
			file, _ := sources.Open(path)
			info, _ := entry.Info()
			hash.Write(fmt.Appendf(nil, "%s %d\n", path, info.Size()))
			_, _ = io.CopyBuffer(hash, file, buffer)
		}
		return nil
	})
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
})
