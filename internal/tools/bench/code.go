package main

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"strings"
)

func codeRows() []row {
	return []row{
		{"triad/source", func(b *bench) ([]result, error) { return b.triad(b.source("bench/triad.c")) }},
		{"triad/split", (*bench).splitTriad},
	}
}

// withoutMain leaves triad.c's empty main out of the way of the one that checks it.
const withoutMain = "-Dmain=unused_main"

func (b *bench) splitTriad() ([]result, error) {
	source := b.source("bench/triad.c")
	_, err := b.offccFor(source).with(offloadFlags(amd)...).with("-w", withoutMain, "--offload-host-only", "-S", "-emit-llvm", source, "-o", "host.ll").run()
	if err != nil {
		return nil, err
	}
	return b.triad("host.ll")
}

// triad counts the code that offcc makes of input, and that clang makes of the source.
func (b *bench) triad(input string) ([]result, error) {
	source := b.source("bench/triad.c")
	if err := runAll(b.offccFor(source).with(offloadFlags(amd)...).with("-w", withoutMain, "-c", input, "-o", "triad.o"),
		b.clang19For(source).with(offloadFlags(amd)...).with(source, "-o", "theirs")); err != nil {
		return nil, err
	}
	if _, err := b.onDevice(b.source("bench/triad_check.c"), emulatorOf(amd), "ours", append(offloadFlags(amd), "triad.o")...); err != nil {
		return nil, err
	}
	ours, err := b.countCode("ours")
	if err != nil {
		return nil, err
	}
	theirs, err := b.countCode("theirs")
	if err != nil {
		return nil, err
	}
	return []result{
		{"instructions", "clang 19", "", ours.instructions, theirs.instructions, goal{figureAtMost, 70}},
		{"VGPRs", "clang 19", "", ours.registers, theirs.registers, goal{figureAtMost, 16}},
	}, nil
}

type codeSize struct{ instructions, registers float64 }

// countCode has LLVM's tools read a program's image, which holds one kernel. The padding after a function is not its code.
func (b *bench) countCode(program string) (size codeSize, err error) {
	image, err := imageOf(b.path(program), amd)
	if err != nil {
		return size, err
	}
	path := b.path(program + ".hsaco")
	if err := os.WriteFile(path, image, 0o644); err != nil {
		return size, err
	}
	file, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return size, err
	}
	symbols, err := file.Symbols()
	if err != nil {
		return size, err
	}
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) != elf.STT_FUNC {
			continue
		}
		listing, err := b.command(b.llvm.Program("llvm-objdump"), "-d", fmt.Sprint("--start-address=", symbol.Value), fmt.Sprint("--stop-address=", symbol.Value+symbol.Size), path).run()
		if err != nil {
			return size, err
		}
		size.instructions += float64(strings.Count(listing.stdout, "\n\t"))
	}
	if size.instructions == 0 {
		return size, fmt.Errorf("the image of %s has no code", program)
	}
	registers, err := figuresOf(b.command(b.llvm.Program("llvm-readelf"), "--notes", path), ".vgpr_count:")()
	if err != nil {
		return size, err
	}
	size.registers = registers[0]
	return size, nil
}
