package offload

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Section is the ELF section that holds containers, one after another.
const Section = ".llvm.offloading"

// Magic starts every container.
const Magic = "\x10\xff\x10\xad"

// Alignment is that of a container's start, its size and its image.
const Alignment = 8

// The layout is version 1 of LLVM's OffloadBinary, little-endian: a header, one
// entry, a table of key and value offsets, the strings, and the image. Offsets
// count from the start of the container.
const (
	containerVersion = 1
	headerSize       = 32 // magic, u32 version, u64 size, u64 entry offset, u64 entry size
	entrySize        = 40 // u16 image kind, u16 producer, u32 flags, u64 table offset and count, u64 image offset and size
	pairSize         = 16
	producerOpenMP   = 1
	// maxStrings is far above the handful that any producer writes.
	maxStrings = 256
)

// ErrDamaged is wrapped by every error about a malformed container.
var ErrDamaged = errors.New("damaged offload container")

// EncodeAll gives the content of a section that holds images.
func EncodeAll(images []*Image) ([]byte, error) {
	var section []byte
	for _, image := range images {
		container, err := Encode(image)
		if err != nil {
			return nil, err
		}
		section = append(section, container...)
	}
	return section, nil
}

// Encode gives the container of one image.
func Encode(image *Image) ([]byte, error) {
	texts := [][]byte{[]byte("triple"), []byte(image.Triple), []byte("arch"), []byte(image.Arch)}
	if image.Manifest != nil {
		manifest, err := image.Manifest.Encode()
		if err != nil {
			return nil, fmt.Errorf("encoding the manifest of the %s image: %w", image.Arch, err)
		}
		texts = append(texts, []byte(ManifestKey), manifest)
	}
	if image.Origin != nil {
		origin, err := json.Marshal(image.Origin)
		if err != nil {
			return nil, err
		}
		texts = append(texts, []byte(originKey), origin)
	}
	const tableOffset = headerSize + entrySize
	textOffset := tableOffset + len(texts)/2*pairSize
	imageOffset := textOffset
	for _, text := range texts {
		if bytes.IndexByte(text, 0) >= 0 {
			return nil, fmt.Errorf("offload container string %q holds a NUL", text)
		}
		imageOffset += len(text) + 1
	}
	imageOffset = align(imageOffset)
	size := align(imageOffset + len(image.Data))

	le := binary.LittleEndian
	out := append(make([]byte, 0, size), Magic...)
	out = le.AppendUint32(out, containerVersion)
	for _, field := range []int{size, headerSize, entrySize} {
		out = le.AppendUint64(out, uint64(field))
	}
	out = le.AppendUint16(out, uint16(image.Kind))
	out = le.AppendUint16(out, producerOpenMP)
	out = le.AppendUint32(out, 0)
	for _, field := range []int{tableOffset, len(texts) / 2, imageOffset, len(image.Data)} {
		out = le.AppendUint64(out, uint64(field))
	}
	for _, text := range texts {
		out = le.AppendUint64(out, uint64(textOffset))
		textOffset += len(text) + 1
	}
	for _, text := range texts {
		out = append(append(out, text...), 0)
	}
	out = append(out[:imageOffset], image.Data...)
	return out[:size], nil
}

// Decode reads the containers of a section, which a linker may have padded with
// zeros. It leaves out the images of other programming models (CUDA, HIP, SYCL).
// The images' Data alias section.
func Decode(section []byte) ([]*Image, error) {
	var images []*Image
	for offset := 0; offset < len(section); {
		if section[offset] == 0 {
			offset++
			continue
		}
		image, size, err := decodeOne(section[offset:])
		if err != nil {
			return nil, fmt.Errorf("at offset %d: %w", offset, err)
		}
		if image != nil {
			images = append(images, image)
		}
		offset += size
	}
	return images, nil
}

func decodeOne(data []byte) (*Image, int, error) {
	le := binary.LittleEndian
	if !bytes.HasPrefix(data, []byte(Magic)) {
		return nil, 0, fmt.Errorf("%w: it does not start with the magic number", ErrDamaged)
	}
	if len(data) < headerSize {
		return nil, 0, fmt.Errorf("%w: the header is cut short", ErrDamaged)
	}
	if version := le.Uint32(data[4:]); version != containerVersion {
		return nil, 0, fmt.Errorf("offload container has version %d, and offcc reads version %d: rebuild the file with offcc, or with the clang that offcc uses", version, containerVersion)
	}
	size := le.Uint64(data[8:])
	if size < headerSize+entrySize || size > uint64(len(data)) {
		return nil, 0, fmt.Errorf("%w: it claims %d bytes, and %d are there", ErrDamaged, size, len(data))
	}
	data = data[:size]
	entry, ok := span(data, le.Uint64(data[16:]), entrySize)
	if !ok {
		return nil, 0, fmt.Errorf("%w: the entry lies outside it", ErrDamaged)
	}
	if le.Uint16(entry[2:])&producerOpenMP == 0 {
		return nil, len(data), nil
	}
	image := &Image{Kind: ImageKind(le.Uint16(entry))}
	if image.Data, ok = span(data, le.Uint64(entry[24:]), le.Uint64(entry[32:])); !ok {
		return nil, 0, fmt.Errorf("%w: the image lies outside it", ErrDamaged)
	}
	count := le.Uint64(entry[16:])
	if count > maxStrings {
		return nil, 0, fmt.Errorf("%w: it has %d strings, and the limit is %d", ErrDamaged, count, maxStrings)
	}
	table, ok := span(data, le.Uint64(entry[8:]), count*pairSize)
	if !ok {
		return nil, 0, fmt.Errorf("%w: the string table lies outside it", ErrDamaged)
	}
	keys := [...]string{"triple", "arch", originKey, ManifestKey}
	var seen [len(keys)]bool
	for ; len(table) > 0; table = table[pairSize:] {
		key, keyOK := stringAt(data, le.Uint64(table))
		value, valueOK := stringAt(data, le.Uint64(table[8:]))
		if !keyOK || !valueOK {
			return nil, 0, fmt.Errorf("%w: a string runs past its end", ErrDamaged)
		}
		// A value that many keys share would be decoded again for each.
		if known := slices.IndexFunc(keys[:], func(k string) bool { return k == string(key) }); known >= 0 {
			if seen[known] {
				return nil, 0, fmt.Errorf("%w: it has the string %q twice", ErrDamaged, key)
			}
			seen[known] = true
		}
		switch string(key) {
		case "triple":
			image.Triple = string(value)
		case "arch":
			image.Arch = string(value)
		case originKey:
			if err := json.Unmarshal(value, &image.Origin); err != nil {
				return nil, 0, fmt.Errorf("%w: %s: %w", ErrDamaged, originKey, err)
			}
		case ManifestKey:
			var err error
			if image.Manifest, err = DecodeManifest(value); err != nil {
				return nil, 0, err
			}
		}
	}
	return image, len(data), nil
}

func span(data []byte, offset, size uint64) ([]byte, bool) {
	if offset > uint64(len(data)) || size > uint64(len(data))-offset {
		return nil, false
	}
	return data[offset : offset+size : offset+size], true
}

func stringAt(data []byte, offset uint64) ([]byte, bool) {
	if offset >= uint64(len(data)) {
		return nil, false
	}
	text, _, ok := bytes.Cut(data[offset:], []byte{0})
	return text, ok
}

func align(n int) int {
	return (n + Alignment - 1) &^ (Alignment - 1)
}
