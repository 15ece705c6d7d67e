package toolchain

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/offcc/offcc/internal/system/files"
)

const fingerprintBytes = 8

// Fingerprint is a hash of the content of the tools and libraries that make a
// runtime. It does not depend on their paths, so a package's prebuilt runtimes
// serve on any machine with the same LLVM.
//
// LLVM is hundreds of megabytes, so the store remembers the answer until a file is replaced.
func (s *Store) Fingerprint(paths []string) string {
	before := stamp(paths)
	memo := filepath.Join(s.Dir, fmt.Sprintf("fingerprint-%.16x", sha256.Sum256([]byte(before))))
	if known, err := os.ReadFile(memo); err == nil && len(known) == fingerprintBytes && s.trusted() {
		return hex.EncodeToString(known)
	}
	hash := sha256.New()
	whole := true
	for _, path := range paths {
		size, err := hashFile(hash, path)
		// A file that can't be read fails the build of the runtime, which names it.
		whole = whole && err == nil
		_, _ = fmt.Fprintln(hash, size, err == nil)
	}
	fingerprint := hash.Sum(nil)[:fingerprintBytes]
	if whole && stamp(paths) == before && s.create() == nil {
		// If this fails, the next build hashes them again.
		_ = files.Write(memo, fingerprint, 0o600)
	}
	return hex.EncodeToString(fingerprint)
}

func hashFile(hash io.Writer, path string) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer files.Close(file)
	return io.Copy(hash, file)
}
