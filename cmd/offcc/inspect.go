package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/host"
	"github.com/offcc/offcc/internal/format/cubin"
	"github.com/offcc/offcc/internal/format/hsaco"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/format/ptx"
	"github.com/offcc/offcc/internal/system/files"
)

func inspectCommand() *cli.Command {
	return &cli.Command{
		Name: "inspect", UsageText: "offcc inspect [--json] FILE",
		Usage: "list images and entries, and each kernel's registers, shared memory and stack",
		Flags: []cli.Flag{&cli.BoolFlag{Name: "json", Usage: "print JSON"}}, Action: inspect,
	}
}

func extractCommand() *cli.Command {
	return &cli.Command{
		Name: "extract", UsageText: "offcc extract FILE -o DIR",
		Usage: "write each image to a file, such as gfx90a.hsaco or sm_90.ptx",
		Flags: []cli.Flag{&cli.StringFlag{Name: "o", Value: ".", Usage: "write into `DIR`"}}, Action: extract,
	}
}

// An inspection is the output of inspect --json. docs/driver.md describes it.
type inspection struct {
	Version int           `json:"version"`
	Images  []imageReport `json:"images"`
	Entries []entryReport `json:"entries"`
}

type imageReport struct {
	File    string         `json:"file"`
	Arch    string         `json:"arch"`
	Triple  string         `json:"triple"`
	Format  string         `json:"format"`
	Bytes   int            `json:"bytes"`
	Kernels []kernelReport `json:"kernels"`
}

type kernelReport struct {
	Name string       `json:"name"`
	Mode offload.Mode `json:"mode"`
	// resources is nil for the CPU.
	*resources
}

type resources struct {
	Registers       uint64 `json:"registers"`
	ScalarRegisters uint64 `json:"scalar_registers,omitempty"`
	SharedBytes     uint64 `json:"shared_bytes"`
	StackBytes      uint64 `json:"stack_bytes"`
	DynamicStack    bool   `json:"dynamic_stack"`
}

type entryReport struct {
	File  string `json:"file"`
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	Bytes uint64 `json:"bytes"`
	Flags uint32 `json:"flags"`
}

// format is also the extension of the image's file.
func format(image *offload.Image) string {
	switch {
	case image.Kind == offload.Bitcode:
		return "bc"
	case image.Kind == offload.PTX:
		return "ptx"
	case image.Kind == offload.Cubin || image.Triple == nvptx.Triple:
		return "cubin"
	case image.Triple == amdgpu.Triple:
		return "hsaco"
	case image.Manifest == nil:
		return "o"
	}
	return "so"
}

func archName(image *offload.Image) string {
	processor, _, _ := strings.Cut(image.Triple, "-")
	if processor == "x86_64" {
		return processor
	}
	return cmp.Or(image.Arch, processor)
}

func inspect(ctx *cli.Context) error {
	path, err := oneFile(ctx)
	if err != nil {
		return err
	}
	described, err := host.Read(path)
	if err != nil {
		return err
	}
	result := inspection{Version: 1, Images: []imageReport{}, Entries: []entryReport{}}
	for _, file := range described {
		for _, image := range file.Images {
			kernels, err := describeKernels(image)
			if err != nil {
				return fmt.Errorf("%s: the %s image: %w", file.Name, archName(image), err)
			}
			result.Images = append(result.Images, imageReport{file.Name, archName(image), image.Triple, format(image), len(image.Data), kernels})
		}
		for _, entry := range file.Entries {
			result.Entries = append(result.Entries, entryReport{file.Name, entry.Name, entryKind(entry), entry.Size, entry.Flags})
		}
	}
	if ctx.Bool("json") {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	}
	_, err = os.Stdout.Write(result.text(path))
	return err
}

// The flags of an entry, as clang sets them.
const (
	entryLink     = 0x01
	entryIndirect = 0x08
	entryRequires = 0x10
)

func entryKind(entry host.Entry) string {
	switch {
	case entry.Flags&entryRequires != 0:
		return "requires"
	case entry.Flags&entryIndirect != 0:
		return "indirect"
	case entry.Size == 0:
		return "kernel"
	case entry.Flags&entryLink != 0:
		return "link"
	}
	return "global"
}

// describeKernels lists nothing for device code that is not linked yet.
func describeKernels(image *offload.Image) ([]kernelReport, error) {
	kernels := []kernelReport{}
	if image.Manifest == nil {
		return kernels, nil
	}
	bySymbol, err := measure(image)
	for _, kernel := range image.Manifest.Kernels {
		kernels = append(kernels, kernelReport{kernel.Name, kernel.Mode, bySymbol[kernel.Symbol]})
	}
	return kernels, err
}

func measure(image *offload.Image) (map[string]*resources, error) {
	bySymbol := map[string]*resources{}
	switch format(image) {
	case "hsaco":
		object, err := hsaco.Parse(image.Data)
		if err != nil {
			return nil, err
		}
		for _, k := range object.Kernels {
			bySymbol[k.Name] = &resources{uint64(k.VGPRs), uint64(k.SGPRs), uint64(k.GroupBytes), uint64(k.PrivateBytes), k.DynamicStack}
		}
	case "ptx":
		module, err := ptx.Parse(image.Data)
		if err != nil {
			return nil, err
		}
		graph := module.CallGraph()
		for _, f := range module.Functions {
			if f.Kernel && f.Scope != nil {
				r := graph.Resources(f)
				bySymbol[f.Name] = &resources{uint64(r.Registers), 0, r.SharedBytes, r.StackBytes, r.DynamicStack}
			}
		}
	case "cubin":
		kernels, err := cubin.Kernels(image.Data)
		if err != nil {
			return nil, err
		}
		for name, k := range kernels {
			bySymbol[name] = &resources{uint64(k.Registers), 0, k.SharedBytes, uint64(k.StackBytes), k.DynamicStack}
		}
	}
	return bySymbol, nil
}

// printable keeps a name from a file from steering the terminal or breaking a table.
func printable(name string) string {
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}

func (r *inspection) text(path string) []byte {
	if len(r.Images)+len(r.Entries) == 0 {
		return []byte(path + " has no device code\n")
	}
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	in := func(file string) string {
		if file == path {
			return ""
		}
		return ", in " + printable(file)
	}
	for _, image := range r.Images {
		add("image %s.%s: %s, %d bytes%s", printable(image.Arch), image.Format, printable(image.Triple), image.Bytes, in(image.File))
		if len(image.Kernels) > 0 {
			add("  kernel\tmode\tregisters\tshared\tstack")
		}
		for _, k := range image.Kernels {
			add("  %s\t%s\t%s", printable(k.Name), printable(string(k.Mode)), k.columns(image.Format))
		}
	}
	if len(r.Entries) > 0 {
		add("entries:")
	}
	for _, entry := range r.Entries {
		size := ""
		if entry.Bytes > 0 {
			size = fmt.Sprintf(", %d bytes", entry.Bytes)
		}
		add("  %s\t%s%s%s", entry.Kind, printable(entry.Name), size, in(entry.File))
	}
	return table(lines)
}

func (r *resources) columns(format string) string {
	if r == nil {
		return "-\t-\t-"
	}
	registers, more := strconv.FormatUint(r.Registers, 10), ""
	switch format {
	case "hsaco":
		registers += fmt.Sprintf(" VGPRs, %d SGPRs", r.ScalarRegisters)
	case "ptx":
		registers += " virtual"
	}
	if r.DynamicStack {
		more = "+"
	}
	return fmt.Sprintf("%s\t%d\t%d%s", registers, r.SharedBytes, r.StackBytes, more)
}

// table lines up the columns of lines, which tabs separate.
func table(lines []string) []byte {
	var text bytes.Buffer
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	// A buffer takes every write.
	_, _ = w.Write([]byte(strings.Join(lines, "\n") + "\n"))
	_ = w.Flush()
	return text.Bytes()
}

func extract(ctx *cli.Context) error {
	path, err := oneFile(ctx)
	if err != nil {
		return err
	}
	described, err := host.Read(path)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(described, func(f *host.File) bool { return len(f.Images) > 0 }) {
		return fmt.Errorf("%s has no device code\nnote: build it with -fopenmp-targets or --offload-arch", path)
	}
	dir := ctx.String("o")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("cannot make %q: %w", dir, files.Cause(err))
	}
	taken := map[string]bool{}
	for _, file := range described {
		for _, image := range file.Images {
			stem := fileNameFrom(archName(image))
			name := stem + "." + format(image)
			for n := 2; taken[name]; n++ {
				name = fmt.Sprintf("%s.%d.%s", stem, n, format(image))
			}
			taken[name] = true
			if err := files.Write(filepath.Join(dir, name), image.Data, 0o666); err != nil {
				return err
			}
			fmt.Println(filepath.Join(dir, name))
		}
	}
	return nil
}

// fileNameFrom keeps an architecture, which the file can spell as it likes, inside the folder.
func fileNameFrom(arch string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_:+-", r) {
			return r
		}
		return '_'
	}, arch)
}
