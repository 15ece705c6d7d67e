package driver

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/host"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/system/files"
)

// These are offcc's own small tools. As in every plan.Step, the fields are the arguments.

// publish replaces a file whole, or writes to standard output for "-".
func publish(s *plan.Scope, output string, data []byte) error {
	if output == "-" {
		_, err := s.Stdout().Write(data)
		return err
	}
	return files.Write(output, data, 0o666)
}

// writeTemporary writes a file that nothing reads before its action ends.
func writeTemporary(path string, data []byte) error {
	if err := os.WriteFile(path, data, 0o666); err != nil {
		return fmt.Errorf("cannot write %q: %w", path, files.Cause(err))
	}
	return nil
}

// writeIfChanged leaves an equal file alone, so that nothing that depends on it is rebuilt.
func writeIfChanged(s *plan.Scope, path string, content []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	if err := s.Inputs().Spare(path); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return fmt.Errorf("cannot write %q: %w", path, files.Cause(err))
	}
	return files.Write(path, content, 0o666)
}

// writeFile writes bytes that planning has read already.
type writeFile struct {
	Output string
	Data   []byte
}

func startWrite(s *plan.Scope, name, output string, data []byte) {
	s.Start(&plan.Action{Name: name, Step: &writeFile{Output: output, Data: data}, Outputs: []string{output}})
}

func (step *writeFile) Run(*plan.Scope) error { return writeTemporary(step.Output, step.Data) }

type copyFile struct{ From, To string }

func startCopy(s *plan.Scope, from, to string, after ...string) {
	s.Start(&plan.Action{Name: "the writing of " + to, Step: &copyFile{From: from, To: to}, Inputs: []string{from}, After: after, Outputs: []string{to}})
}

func (step *copyFile) Run(s *plan.Scope) error {
	data, err := os.ReadFile(step.From)
	if err != nil {
		return err
	}
	return publish(s, step.To, data)
}

// moveFile does nothing if there is no file, as when a linker was asked only for its version.
type moveFile struct{ From, To string }

func (step *moveFile) Run(*plan.Scope) error {
	if !files.Exists(step.From) {
		return nil
	}
	return files.Move(step.From, step.To)
}

type makeFolder struct{ Path string }

func (step *makeFolder) Run(*plan.Scope) error { return os.Mkdir(step.Path, 0o700) }

// nameModule has printed IR name the user's source, in place of a temporary file.
type nameModule struct{ File, From, To string }

func (step *nameModule) Run(*plan.Scope) error {
	if files.IsSpecial(step.File) {
		return nil
	}
	text, err := os.ReadFile(step.File)
	if err != nil {
		return err
	}
	const start = "; ModuleID = '"
	return files.Write(step.File, bytes.Replace(text, []byte(start+step.From), []byte(start+step.To), 1), 0o666)
}

// writeOverlay writes a virtual file system for clang, in which Name has the content of File.
type writeOverlay struct{ Name, File, Output string }

func (step *writeOverlay) Run(*plan.Scope) error {
	return writeTemporary(step.Output, overlayOf(overlayEntry(step.Name, step.File)))
}

func overlayOf(entries ...string) []byte {
	return fmt.Appendf(nil, `{"version": 0, "use-external-names": false, "roots": [%s]}`, strings.Join(entries, ",\n"))
}

// overlayEntry keeps the bytes of a path that is not UTF-8, which LLVM's reader takes as they are.
func overlayEntry(name, file string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace
	return `{"type": "file", "name": "` + escape(name) + `", "external-contents": "` + escape(file) + `"}`
}

// pack puts modules in offload containers. With an Object, it writes a copy of that with them in a new section.
type pack struct {
	Object  string
	Modules []module
	Output  string
}

func (step *pack) Run(*plan.Scope) error {
	var images []*offload.Image
	for _, m := range step.Modules {
		image := m.image()
		var err error
		if image.Data, err = os.ReadFile(m.Path); err != nil {
			return err
		}
		images = append(images, image)
	}
	data, err := offload.EncodeAll(images)
	if err == nil && step.Object != "" {
		var object []byte
		if object, err = os.ReadFile(step.Object); err == nil {
			data, err = host.Embed(object, data)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot put device IR in %q: %w", step.Output, err)
	}
	return writeTemporary(step.Output, data)
}

// image describes the module, without its content.
func (m module) image() *offload.Image {
	return &offload.Image{Kind: offload.Bitcode, Triple: m.Target.Triple(), Arch: m.Target.Arch, Origin: &m.Origin}
}
