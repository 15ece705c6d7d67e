package info

import (
	"fmt"
	"io"
	"os"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/host"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/system/files"
)

// ReadFile reads a bare code object or PTX, or those in a program or a shared library.
func ReadFile(path string) ([]*Image, error) {
	stored, err := storedImages(path)
	var images []*Image
	for _, data := range stored {
		image, err := Read(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		images = append(images, image)
	}
	return images, err
}

func storedImages(path string) ([][]byte, error) {
	if start, err := readStart(path); err == nil && IsImage(start) {
		data, err := os.ReadFile(path)
		return [][]byte{data}, err
	}
	described, err := host.Read(path)
	if err != nil {
		return nil, err
	}
	var stored [][]byte
	for _, file := range described {
		for _, image := range file.Images {
			if image.Kind == offload.PTX || image.Kind == offload.Object && image.Triple == amdgpu.Triple {
				stored = append(stored, image.Data)
			}
		}
	}
	return stored, nil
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
	return io.ReadAll(io.LimitReader(file, 4<<10))
}
