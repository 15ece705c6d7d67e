package nvptx

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/testing/testtool"
	"github.com/offcc/offcc/runtime/internal/backend"
)

const header = ".version 8.8\n.target sm_100\n.address_size 64\n"

// wrap makes kernel k of a body. It starts with the thread's index in %t, the
// buffer in %buffer, and the address of the thread's own word in %out.
func wrap(declarations, body string) string {
	return header + declarations + `
.visible .entry k(.param .u64 buffer) {
	.reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<8>, %t; .reg .b64 %d<4>, %buffer, %out;
	ld.param.u64 %buffer, [buffer]; mov.u32 %t, %tid.x; mad.wide.u32 %out, %t, 8, %buffer;
` + body + "\n}\n"
}

func compileC(t testing.TB, source string, flags ...string) string {
	t.Helper()
	return testtool.Run(t, "", testtool.LLVM(t, "clang"), append([]string{"--target=nvptx64-nvidia-cuda", "-march=sm_90",
		"--cuda-feature=+ptx83", "-ffreestanding", "-Wall", "-Werror", "-S", "-o", "-", source}, flags...)...)
}

// A machine is a device with one module.
type machine struct {
	backend.Device
	module backend.Module
}

func image(text string) *offload.Image {
	return &offload.Image{Kind: offload.PTX, Arch: "sm_90", Data: []byte(text)}
}

func tryLoad(t testing.TB, text string) (machine, error) {
	device := New(backend.Options{})
	t.Cleanup(func() {
		if err := device.Close(); err != nil {
			t.Error(err)
		}
	})
	module, err := device.Load(image(text))
	return machine{device, module}, err
}

func mustLoad(t testing.TB, text string) machine {
	t.Helper()
	t.Setenv("OFFCC_EMU_STEPS", "50000000")
	m, err := tryLoad(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// launch runs a kernel whose argument is the address of the words, and updates them.
func (m machine) launch(name string, launch backend.Launch, words []uint64) error {
	kernel, err := m.module.Kernel(name)
	if err != nil {
		return err
	}
	buffer, bufferErr := m.AllocHost(8 * uint64(len(words)))
	stream, streamErr := m.Stream()
	if err := errors.Join(bufferErr, streamErr); err != nil {
		return err
	}
	defer stream.Release()
	_, encodeErr := binary.Encode(buffer.Bytes, binary.LittleEndian, words)
	launch.Args = binary.LittleEndian.AppendUint64(nil, uint64(buffer.Addr))
	err = errors.Join(encodeErr, stream.Launch(kernel, &launch), stream.Sync())
	_, decodeErr := binary.Decode(buffer.Bytes, binary.LittleEndian, words)
	return errors.Join(err, decodeErr, m.FreeHost(buffer))
}

func shape(blocks, threads uint32) backend.Launch {
	return backend.Launch{Grid: backend.Dim3{blocks, 1, 1}, Block: backend.Dim3{threads, 1, 1}}
}

// expect runs one block, and checks each thread's word.
func (m machine) expect(t *testing.T, name string, threads uint32, want func(thread uint64) uint64) {
	t.Helper()
	words := make([]uint64, threads)
	if err := m.launch(name, shape(1, threads), words); err != nil {
		t.Fatal(err)
	}
	for i, got := range words {
		if want := want(uint64(i)); got != want {
			t.Fatalf("%s: thread %d has %#x, want %#x", name, i, got, want)
		}
	}
}
