package driver

import (
	"context"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/offcc/offcc"
	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/build/rtbuild"
	"github.com/offcc/offcc/internal/build/toolchain"
)

// hostRuntime gives the folder of the runtime that is linked into programs, and the job that builds it.
func (b *build) hostRuntime() (string, *plan.Job) {
	return b.runtime(toolchain.HostRuntime(offcc.RuntimeID()), "its host runtime", func(ctx context.Context, dir string) error {
		return rtbuild.Build(offcc.RuntimeSources(), dir, func(cmd *exec.Cmd) error { return b.runner.Spawn(ctx, cmd) })
	})
}

// sharedRuntime gives the folder that an output loads liboffcc.so from, which is
// never a cache's, and the job that puts it there. With no such folder, the output carries it.
func (b *build) sharedRuntime() (string, *plan.Job) {
	built, job := b.hostRuntime()
	name := filepath.Base(built)
	lasting := b.store.Lasting(name)
	if lasting == nil && b.opts.CarryDir == "" {
		b.opts.CarryDir = "."
	}
	if b.opts.CarryDir != "" || lasting == b.store {
		return built, job
	}
	if lasting.Has(name) {
		return lasting.Path(name), nil
	}
	return lasting.Path(name), &plan.Job{Name: "write " + lasting.Path(name), Needs: []*plan.Job{job}, Do: func(ctx context.Context) error {
		return lasting.Ensure(ctx, name, func(dir string) error {
			return copyLibrary(filepath.Join(built, rtbuild.Shared), filepath.Join(dir, rtbuild.Shared))
		})
	}}
}

// headerFlags put offcc.h last on the include path. It has a folder of its
// own, so that a compile need not wait for the host runtime to be built.
func (b *build) headerFlags(flang bool) []string {
	if flang {
		return nil
	}
	header, _ := fs.ReadFile(offcc.RuntimeSources(), "runtime/include/offcc.h")
	name := fmt.Sprintf("include-%08x", crc32.ChecksumIEEE(header))
	// A store that can't be written fails only the builds that need it, later and by name.
	_ = b.store.Ensure(context.Background(), name, func(dir string) error {
		return os.WriteFile(filepath.Join(dir, "offcc.h"), header, 0o644)
	})
	return []string{"-idirafter", b.store.Path(name)}
}

// deviceLibraries gives the folder of a vendor's device libraries, and the job that builds them.
func (b *build) deviceLibraries(vendor device.Vendor) (string, *plan.Job) {
	return b.runtime(device.LibrariesName(vendor, b.tools, b.store), "its device libraries for "+string(vendor), func(ctx context.Context, dir string) error {
		return device.BuildLibraries(vendor, b.tools, dir, func(argv []string) error {
			cmd := exec.Command(argv[0], argv[1:]...)
			cmd.Env = toolchain.RuntimeEnvironment()
			return b.runner.Spawn(ctx, cmd)
		})
	})
}

// runtime gives a nil job if there is nothing to build.
func (b *build) runtime(name, what string, build func(ctx context.Context, dir string) error) (string, *plan.Job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	job, planned := b.runtimes[name]
	if !planned && !b.store.Has(name) {
		job = &plan.Job{Name: "build " + what, Do: func(ctx context.Context) error {
			return b.store.Ensure(ctx, name, func(dir string) error {
				b.runner.Log([]byte("offcc: building " + what + " (once only)\n"))
				if err := build(ctx, dir); err != nil {
					return fmt.Errorf("offcc cannot build %s: %w\nnote: offcc doctor lists what is missing", what, err)
				}
				return nil
			})
		}}
	}
	b.runtimes[name] = job
	return b.store.Path(name), job
}
