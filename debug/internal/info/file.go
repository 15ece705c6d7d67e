package info

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/offcc/offcc/host"
	"github.com/offcc/offcc/internal/format/image"
	"github.com/offcc/offcc/internal/system/files"
)

// A format is a kind of image whose debug information can be read.
type format struct {
	stored image.Format
	// starts recognises a bare image by its first bytes.
	starts func(start []byte) bool
	parse  func(data []byte) (*Image, error)
}

var formats = []*format{
	{image.CodeObject, startsCodeObject, readCodeObject},
	{image.PTX, startsPTX, readPTX},
}

// startBytes is how much of a file tells its format.
const startBytes = 4 << 10

// formatOf gives the format of a bare image, or nil.
func formatOf(data []byte) *format {
	// A driver takes PTX with a final NUL.
	start := bytes.TrimRight(data[:min(len(data), startBytes)], "\x00")
	if i := slices.IndexFunc(formats, func(f *format) bool { return f.starts(start) }); i >= 0 {
		return formats[i]
	}
	return nil
}

// Read parses a code object or PTX. One with no debug information has no Functions or Rows.
func Read(data []byte) (*Image, error) {
	f := formatOf(data)
	if f == nil {
		return nil, errors.New("this is neither an AMDGPU code object nor PTX")
	}
	return f.read(data)
}

// ReadFile reads a bare code object or PTX, or those in a program or a shared library.
func ReadFile(path string) ([]*Image, error) {
	if start, err := readStart(path); err == nil && formatOf(start) != nil {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		m, err := Read(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return []*Image{m}, nil
	}
	described, err := host.Read(path)
	if err != nil {
		return nil, err
	}
	var images []*Image
	for _, file := range described {
		for _, stored := range file.Images {
			i := slices.IndexFunc(formats, func(f *format) bool { return f.stored == image.FormatOf(stored) })
			if i < 0 {
				continue
			}
			m, err := formats[i].read(stored.Data)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			images = append(images, m)
		}
	}
	return images, nil
}

func readStart(path string) ([]byte, error) {
	if files.IsSpecial(path) {
		return nil, os.ErrInvalid
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer files.Close(file)
	return io.ReadAll(io.LimitReader(file, startBytes))
}
