package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/build/cache"
	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/system/files"
)

// A build is one command line on its way to outputs.
type build struct {
	inv  *Invocation
	opts *options.Options
	options.Selection
	tools  *toolchain.Toolchain
	store  *toolchain.Store
	cache  *cache.Cache
	runner *plan.Runner
	temp   *files.TempDir
	// self is this program, which workers run.
	self string
	// toolFacts gives what every cache key has in common.
	toolFacts func() []string
	// storing counts the results on their way into the cache, which no job waits for.
	storing sync.WaitGroup

	mu       sync.Mutex // guards the fields below
	runtimes map[string]*plan.Job
	// unfinished holds the outputs that a failure must not leave stale.
	unfinished map[string]bool
	tempNames  map[string]bool
}

func (b *build) localGPUs() func() []string {
	if b.inv.LocalGPUs == nil {
		return func() []string { return nil }
	}
	return sync.OnceValue(b.inv.LocalGPUs)
}

func (b *build) has(languages ...options.Language) bool {
	return slices.ContainsFunc(b.opts.Inputs, func(in *options.Input) bool { return slices.Contains(languages, in.Language) })
}

// isPlain says whether one run of clang or flang does the whole build.
func (b *build) isPlain() (bool, error) {
	o := b.opts
	switch {
	case o.Probe || b.opts.IsForeign():
		return true, nil
	case o.Phase == options.Link && len(o.Inputs) == 0 && !slices.ContainsFunc(o.For(options.HostLink), mayNameLibrary):
		return true, nil
	case o.Phase == options.Link && b.has(options.Header):
		return true, nil
	case !o.Offloads() && o.Phase != options.Preprocess && o.Phase != options.SyntaxOnly && b.mayHaveOldIR():
		return false, nil
	case o.Phase == options.Link && !o.Offloads():
		if o.Relocatable {
			return true, nil
		}
		if o.CarryDir != "" {
			return false, nil
		}
		found, err := b.mayLinkDeviceCode()
		return !found, err
	case o.Phase == options.Link:
		return false, nil
	case !o.Offloads() || o.Phase == options.SyntaxOnly:
		return true, nil
	case o.Phase == options.Preprocess:
		return !b.has(options.CFamily) || !o.DeviceOnly && (!o.Deps.Only || o.HostOnly), nil
	}
	return !b.has(options.CFamily, options.Fortran, options.IR, options.OpenCL), nil
}

func mayNameLibrary(word string) bool {
	return strings.HasPrefix(word, "-l") || word == "-Xlinker" || strings.HasPrefix(word, "-Wl,") && word != "-Wl,--version"
}

// compiler gives the program for a language, or for the link if that is LinkerInput.
func (b *build) compiler(language options.Language) (path string, flang bool, err error) {
	mode := b.opts.Mode
	if language == options.Fortran || language == options.LinkerInput && (mode == options.Flang || b.has(options.Fortran)) {
		path, err = b.tools.Require("flang", "flang")
		return path, true, err
	}
	if mode == options.Flang {
		mode = options.Clang
	}
	return b.tools.Program(string(mode)), false, nil
}

// frontEndFlag passes a word past the driver to the front end.
func frontEndFlag(flang bool, words ...string) []string {
	wrapper := "-Xclang"
	if flang {
		wrapper = "-Xflang"
	}
	var flags []string
	for _, word := range words {
		flags = append(flags, wrapper, word)
	}
	return flags
}

// hostOffloadFlags make a host front end emit launches and entries, without its
// driver planning device jobs of its own.
func (b *build) hostOffloadFlags(flang bool) []string {
	if len(b.Targets) == 0 {
		return nil
	}
	var triples []string
	for _, target := range b.Targets {
		triples = append(triples, target.Triple())
	}
	slices.Sort(triples)
	return slices.Concat([]string{"-fopenmp"}, frontEndFlag(flang, "--offload-targets="+strings.Join(slices.Compact(triples), ",")), b.headerFlags(flang))
}

func (b *build) runPlain(ctx context.Context) error {
	program, flang, err := b.compiler(options.LinkerInput)
	if err != nil {
		return err
	}
	argv := []string{program}
	if !b.opts.IsForeign() && len(b.Targets) > 0 {
		argv = slices.Concat(argv, []string{"-Qunused-arguments"}, b.hostOffloadFlags(flang))
	}
	argv = append(argv, b.opts.ForPlainClang()...)
	if b.inv.Exec != nil && !b.opts.Version && plan.ArgvBytes(argv) <= plan.MaxArgvBytes {
		return b.inv.Exec(argv)
	}
	job := &plan.Job{Name: "the build", Command: &plan.Command{Argv: argv, InheritStdin: true, ResponseFile: true}}
	if err := b.runner.Run(ctx, job); err != nil || !b.opts.Version {
		return err
	}
	// Build systems know a compiler by its first line, so ours comes last.
	_, err = fmt.Fprintln(b.inv.Stdout, "offcc version", Version)
	return err
}

func (b *build) run(ctx context.Context) (err error) {
	if b.self, err = os.Executable(); err != nil {
		return fmt.Errorf("cannot find offcc's own program: %w", err)
	}
	if b.toolFacts = sync.OnceValue(b.describeTools); b.cache != nil {
		// The first lookup will want them, and planning leaves a core idle.
		go b.toolFacts()
	}
	if b.temp, err = files.NewTempDir(); err != nil {
		return err
	}
	defer b.storing.Wait()
	defer b.temp.Remove()
	b.runner.TempDir, b.runner.Verbose = b.temp.Path, b.opts.Verbose
	b.unfinished, b.tempNames = map[string]bool{}, map[string]bool{}
	root, err := b.plan()
	if err != nil {
		return err
	}
	if b.opts.PrintPlan {
		return b.runner.Print(ctx, root)
	}
	if err = b.runner.Run(ctx, root); err != nil {
		for path := range b.unfinished {
			if !files.IsSpecial(path) {
				_ = os.Remove(path)
			}
		}
	}
	return err
}

func (b *build) plan() (*plan.Job, error) {
	var units []*unit
	var problems []error
	for _, in := range b.opts.Inputs {
		if _, err := os.Stat(in.Path); err != nil && in.Path != "-" {
			problems = append(problems, fmt.Errorf("cannot read %q: %w", in.Path, files.Cause(err)))
		} else if in.Language != options.LinkerInput {
			u, err := b.newUnit(in)
			units, problems = append(units, u), append(problems, err)
		} else if b.opts.Phase != options.Link {
			b.warn("%s: linker input unused when not linking", in.Path)
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	if b.opts.DeviceOnly && len(b.Targets) == 0 {
		return nil, errors.New("--offload-device-only needs a target\nnote: add -fopenmp-targets or --offload-arch")
	}
	if b.opts.Phase == options.Link {
		return b.planLink(units)
	}
	outputs := len(units)
	if b.opts.DeviceOnly {
		outputs *= len(b.Targets)
	}
	if b.opts.Output != "" && outputs > 1 && !b.opts.Deps.Only {
		return nil, fmt.Errorf("-o names one file, but there are %d outputs\nnote: give one source, and with --offload-device-only one architecture", outputs)
	}
	return b.planUnits(units)
}

// planUnits plans every compile, and gives the job that ends when all have.
func (b *build) planUnits(units []*unit) (*plan.Job, error) {
	all := plan.Group()
	// A Fortran source may use the modules of those before it, and text for standard output must keep its order.
	var previous *plan.Job
	for _, u := range units {
		if err := u.plan(previous); err != nil {
			return nil, err
		}
		if b.opts.Phase == options.Preprocess {
			previous = u.done
		} else if u.flang {
			previous = u.frontEnd
		}
		all.Needs = append(all.Needs, u.done)
	}
	return all, nil
}

// tempPath names an intermediate file. -save-temps puts it where it is kept.
func (b *build) tempPath(name string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	// Target IDs hold colons, which clang's option parser and make both dislike.
	name = strings.ReplaceAll(name, ":", "@")
	const maxName = 200
	name = name[max(0, len(name)-maxName):]
	unique := name
	for n := 2; b.tempNames[unique]; n++ {
		unique = fmt.Sprintf("%d-%s", n, name)
	}
	b.tempNames[unique] = true
	switch b.opts.SaveTemps {
	case "":
		return filepath.Join(b.temp.Path, unique)
	case "obj":
		return filepath.Dir(b.opts.Output) + "/" + unique
	}
	return "./" + unique
}

// expect records an output, and refuses one that would replace an input.
func (b *build) expect(output string) error {
	if info, err := os.Stat(output); err == nil && info.Mode().IsRegular() {
		for _, in := range b.opts.Inputs {
			if other, err := os.Stat(in.Path); err == nil && os.SameFile(info, other) {
				return fmt.Errorf("the output %q is also an input\nnote: name another file with -o", output)
			}
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if output != "-" {
		b.unfinished[output] = true
	}
	return nil
}

func (b *build) finished(output string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.unfinished, output)
}

// publish writes a finished output, which may be "-".
func (b *build) publish(output string, data []byte) (err error) {
	if output == "-" {
		_, err = b.inv.Stdout.Write(data)
	} else if err = files.Write(output, data, 0o666); err == nil {
		b.finished(output)
	}
	return err
}

// publishFile is a job that publishes what the job before it wrote.
func (b *build) publishFile(path, output string, after *plan.Job) *plan.Job {
	return &plan.Job{Name: "write " + output, Needs: []*plan.Job{after}, Do: func(context.Context) error {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return b.publish(output, data)
	}}
}

func (b *build) warn(format string, args ...any) {
	text := strings.ReplaceAll(fmt.Sprintf(format, args...), "\nnote: ", "\noffcc: note: ")
	b.runner.Log([]byte("offcc: warning: " + text + "\n"))
}

// cached notes a hit under -v.
func (b *build) cached(what string) {
	if b.opts.Verbose {
		b.runner.Log([]byte("# " + what + ": cached\n"))
	}
}
