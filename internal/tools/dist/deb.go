package main

import (
	"crypto/md5"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/offcc/offcc/driver"
	"github.com/offcc/offcc/internal/build/rtbuild"
	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/system/files"
)

const controlFormat = `Package: offcc
Version: %s
Architecture: amd64
Maintainer: %s
Installed-Size: %d
Depends: libc6 (>= 2.%d), %s
Suggests: flang-%s, libhsa-runtime64-1
Section: devel
Priority: optional
Description: compiler for programs that offload to GPUs
 offcc takes clang's command line, and builds OpenMP programs in C, C++ and
 Fortran for AMD and NVIDIA GPUs. It needs neither ROCm nor the CUDA toolkit,
 and its programs can also run on built-in emulators.
`

// deb moves the tree to usr in a package's root.
func (r *release) deb(tree string) error {
	root := filepath.Join(r.work, "deb")
	prefix := filepath.Join(root, "usr")
	if err := errors.Join(os.Mkdir(root, 0o755), os.Rename(tree, prefix)); err != nil {
		return err
	}
	glibc, err := glibcMinor(filepath.Join(prefix, "bin", "offcc"), filepath.Join(prefix, "lib", rtbuild.Shared))
	if err != nil {
		return err
	}
	sums, kibibytes, err := inventory(root)
	if err != nil {
		return err
	}
	control := fmt.Appendf(nil, controlFormat, driver.Version, r.maintainer, kibibytes, glibc,
		strings.Join(strings.Fields(toolchain.DebianPackages), ", "), toolchain.LLVMVersion)
	err = errors.Join(write(filepath.Join(root, "DEBIAN", "control"), control), write(filepath.Join(root, "DEBIAN", "md5sums"), sums), normaliseModes(root))
	if err != nil {
		return err
	}
	packed := filepath.Join(r.work, "offcc_"+driver.Version+"_amd64.deb")
	// dpkg-deb gives no file a time later than SOURCE_DATE_EPOCH.
	if _, err := run([]string{fmt.Sprint("SOURCE_DATE_EPOCH=", r.date.Unix())}, "dpkg-deb", "--root-owner-group", "-Zxz", "-z3", "--build", root, packed); err != nil {
		return err
	}
	return r.publish(packed)
}

// glibcMinor gives the N of the newest GLIBC_2.N symbol that the files use.
func glibcMinor(paths ...string) (int, error) {
	newest := 0
	for _, path := range paths {
		file, err := elf.Open(path)
		if err != nil {
			return 0, err
		}
		symbols, err := file.ImportedSymbols()
		files.Close(file)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", path, err)
		}
		for _, symbol := range symbols {
			if version, ok := strings.CutPrefix(symbol.Version, "GLIBC_2."); ok {
				text, _, _ := strings.Cut(version, ".")
				minor, _ := strconv.Atoi(text)
				newest = max(newest, minor)
			}
		}
	}
	return newest, nil
}

// inventory gives the list that dpkg --verify reads, and the size as deb-substvars(5) counts it.
func inventory(root string) (sums []byte, kibibytes int, err error) {
	tree := os.DirFS(root)
	err = fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			kibibytes++
			return err
		}
		content, err := fs.ReadFile(tree, path)
		sums = fmt.Appendf(sums, "%x  %s\n", md5.Sum(content), path)
		kibibytes += (len(content) + 1023) / 1024
		return err
	})
	return sums, kibibytes, err
}
