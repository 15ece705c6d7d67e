package options

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

func (o *Options) setMode(v value) error {
	switch v.text {
	case "gcc":
		o.Mode = Clang
	case "g++":
		o.Mode = ClangXX
	case "flang":
		o.Mode = Flang
	default:
		return fmt.Errorf("unknown mode %q in --driver-mode\nnote: the modes are gcc, g++ and flang", v.text)
	}
	return nil
}

func (o *Options) setLanguage(v value) {
	if o.language = v.text; v.text == "none" {
		o.language = ""
	}
}

func (o *Options) setHost(v value) {
	if o.otherHost = ""; !strings.HasPrefix(v.text, "x86_64-") || !strings.Contains(v.text, "linux") {
		o.otherHost = "--target=" + v.text
	}
}

func (o *Options) addHostFlag(v value) {
	o.Args = append(o.Args, Arg{Words: []string{v.text}, jobs: hostJobs, sided: true})
	o.noteHeaderDir(v.text)
}

// noteHeaderDir sees an -I that is passed to one side alone.
func (o *Options) noteHeaderDir(word string) {
	if dir, ok := strings.CutPrefix(word, "-I"); ok {
		o.IncludeDirs = append(o.IncludeDirs, dir)
	}
}

func (o *Options) addSystemDir(v value) {
	o.IncludeDirs, o.SystemDirs = append(o.IncludeDirs, v.text), append(o.SystemDirs, v.text)
}

func (o *Options) addPrefixMap(v value) {
	o.PrefixMaps = append(o.PrefixMaps, v.text)
}

// PrefixMaps holds the values of -ffile-prefix-map and -fdebug-prefix-map.
type PrefixMaps []string

// Apply uses the last map that fits, as clang does.
func (maps PrefixMaps) Apply(path string) string {
	for _, rule := range slices.Backward(maps) {
		from, to, _ := strings.Cut(rule, "=")
		if rest, ok := strings.CutPrefix(path, from); ok {
			return to + rest
		}
	}
	return path
}

func (o *Options) noteRead(v value) { o.Reads = append(o.Reads, v.text) }

func (o *Options) noteWrite(v value) {
	o.SideOutputs, o.Writes = true, append(o.Writes, v.text)
}

func (o *Options) noteUncacheable(v value) {
	o.Uncacheable, o.Reads = true, append(o.Reads, strings.TrimPrefix(v.text, "="))
}

// noteClangFlag sees what CMake passes through -Xclang to use a precompiled header.
func (o *Options) noteClangFlag(v value) {
	if n := len(o.Args); n >= 2 && slices.Equal(o.Args[n-2].Words, []string{"-Xclang", "-include-pch"}) {
		o.noteRead(v)
	}
	if v.text == "-load" || strings.HasPrefix(v.text, "-mlink-") || strings.HasPrefix(v.text, "-fembed-offload-object") {
		o.Uncacheable = true
	}
}

func (o *Options) addImageLinkFlag(v value) error {
	scope := strings.TrimPrefix(v.scope, "-")
	if scope != "" {
		if _, err := parseVendor(scope, "-Xoffload-linker"); err != nil {
			return err
		}
	}
	// Every image has these already.
	if v.text != "-lm" && v.text != "-lc" && v.text != "-latomic" {
		o.imageLinkArgs = append(o.imageLinkArgs, Arg{Words: []string{v.text}, jobs: deviceFrontEnds, scope: scope})
	}
	return nil
}

func (o *Options) setDeviceMath(v value) error {
	if v.text != "offcc" && v.text != "vendor" {
		return fmt.Errorf("unknown library %q in --offload-libm\nnote: the choices are offcc and vendor", v.text)
	}
	o.VendorMath = v.text == "vendor"
	return nil
}

func (o *Options) setCarryDir(v value) error {
	// A run path is split at colons, and a dollar starts one of the loader's variables.
	if v.text == "" || filepath.IsAbs(v.text) || strings.ContainsAny(v.text, ":$") {
		return fmt.Errorf("--carry-runtime=%s: the folder must be relative to the output's, with no : or $ in it\nnote: for example, --carry-runtime=../lib", v.text)
	}
	o.CarryDir = filepath.Clean(v.text)
	return nil
}
