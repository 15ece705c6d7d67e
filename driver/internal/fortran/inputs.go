package fortran

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/system/files"
)

var (
	includes = regexp.MustCompile(`(?im)^[ \t]*(?:#[ \t]*|[!c*]\$[ \t]+)?include[ \t]*["'<]([^"'>\n]+)["'>]`)
	uses     = regexp.MustCompile(`(?im)(?:^(?:[ \t]*[!c*]\$[ \t])?|;)[ \t]*use\b[\s&]*(?:,[\s&]*non_intrinsic[\s&]*)?(?:::[\s&]*)?(\w+)`)
	parents  = regexp.MustCompile(`(?im)^[ \t]*submodule\s*\(\s*(\w+)\s*(?::\s*(\w+)\s*)?\)\s*(\w*)`)
	modules  = regexp.MustCompile(`(?im)^[ \t]*module[ \t]+(\w+)[ \t\r]*(?:[!;]|$)`)
)

// Inputs lists the included files and the modules that a source names, and that are in its reach. flang has
// no flag for that. It ignores conditionals, so it may list too many, and it misses a name that a macro gives.
func Inputs(source string, includeDirs []string, moduleDir string) []string {
	paths := []string{source}
	var used, defined []string
	for i := 0; i < len(paths); i++ {
		// The compile itself reports a file that can't be read.
		data, _ := os.ReadFile(paths[i])
		text := string(data)
		for _, match := range includes.FindAllStringSubmatch(text, -1) {
			paths = appendFound(paths, match[1], slices.Concat([]string{filepath.Dir(paths[i]), filepath.Dir(source), "."}, includeDirs))
		}
		text = strings.ToLower(text)
		for _, match := range uses.FindAllStringSubmatch(text, -1) {
			used = append(used, match[1])
		}
		for _, match := range parents.FindAllStringSubmatch(text, -1) {
			used, defined = append(used, match[1], match[1]+"-"+match[2]), append(defined, match[1]+"-"+match[3])
		}
		for _, match := range modules.FindAllStringSubmatch(text, -1) {
			defined = append(defined, match[1])
		}
	}
	for _, name := range used {
		if !slices.Contains(defined, name) {
			paths = appendFound(paths, name+".mod", slices.Concat([]string{".", moduleDir}, includeDirs))
		}
	}
	return paths[1:]
}

// appendFound adds each file of a name in some folders, unless it is listed.
func appendFound(paths []string, name string, folders []string) []string {
	for _, folder := range folders {
		path := filepath.Join(folder, name)
		if filepath.IsAbs(name) {
			path = name
		}
		if files.Exists(path) && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}
