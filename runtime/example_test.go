package runtime_test

import (
	"fmt"
	"log"

	offrt "github.com/offcc/offcc/runtime"
)

// The module is the file that this command writes, which go:embed could supply:
//
//	offcc -O2 -shared -fPIC --offload-arch=gfx90a,sm_75 kernels.cl -o kernels.so
func Example() {
	module, err := offrt.ParseModule(kernelsFile())
	if err != nil {
		log.Fatal(err)
	}
	device, err := module.Open(offrt.Options{Device: "emu"})
	if err != nil {
		log.Fatal(err)
	}
	x := []float32{1, 2, 3}
	shape := offrt.Shape{Grid: offrt.Dim3{X: 1}, Block: offrt.Dim3{X: 64}}
	if err := device.Launch("scale", shape, offrt.InOut(x), offrt.Value(float32(10)), offrt.Value(int32(len(x)))); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x, "on", device.Info().Backend, device.Close())
	// Output: [10 20 30] on emu:amdgcn <nil>
}

func ExampleModule_Entries() {
	module, err := offrt.ParseModule(kernelsFile())
	if err != nil {
		log.Fatal(err)
	}
	for _, entry := range module.Entries() {
		if entry.Kind == offrt.KernelEntry {
			fmt.Printf("%s %+v\n", entry.Name, entry.Params)
		}
	}
	// Unordered output:
	// scale [{Size:8 Pointer:true} {Size:4 Pointer:false} {Size:4 Pointer:false}]
	// reverse [{Size:8 Pointer:true} {Size:8 Pointer:true}]
}

// A buffer stays on the device from one launch to the next.
func ExampleAlloc() {
	module, err := offrt.ParseModule(kernelsFile())
	if err != nil {
		log.Fatal(err)
	}
	device, err := module.Open(offrt.Options{Device: "emu:nvptx"})
	if err != nil {
		log.Fatal(err)
	}
	buffer, err := offrt.Alloc[float32](device, 2)
	if err != nil {
		log.Fatal(err)
	}
	x := []float32{1, 3}
	err = buffer.Write(0, x)
	shape := offrt.Shape{Grid: offrt.Dim3{X: 1}, Block: offrt.Dim3{X: 2}}
	for i := 0; i < 10 && err == nil; i++ {
		err = device.Launch("scale", shape, buffer, offrt.Value(float32(2)), offrt.Value(int32(buffer.Len())))
	}
	if err == nil {
		err = buffer.Read(0, x)
	}
	fmt.Println(x, err, device.Close())
	// Output: [1024 3072] <nil> <nil>
}

// Streams work in the background, and events order one after another.
func ExampleStream() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	module, err := offrt.ParseModule(kernelsFile())
	check(err)
	device, err := module.Open(offrt.Options{Device: "emu"})
	check(err)
	buffer, err := offrt.Alloc[float32](device, 2)
	check(err)
	copies, err := device.NewStream()
	check(err)
	kernels, err := device.NewStream()
	check(err)

	check(buffer.WriteAsync(copies, 0, []float32{1, 3}))
	written, err := copies.Record()
	check(err)
	check(kernels.Wait(written))
	shape := offrt.Shape{Grid: offrt.Dim3{X: 1}, Block: offrt.Dim3{X: 2}}
	check(kernels.Launch("scale", shape, buffer, offrt.Value(float32(2)), offrt.Value(int32(2))))
	x := make([]float32, 2)
	check(buffer.ReadAsync(kernels, 0, x))
	check(kernels.Sync())
	fmt.Println(x, device.Close())
	// Output: [2 6] <nil>
}
