package rtbuild

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// The private symbols of Go that the shim's boot.c takes over.
const (
	goInitialiser = "_rt0_amd64_linux_lib"
	goSignals     = "runtime.sigtable"
)

// signalCount is the C library's NSIG, up to which boot.c writes.
const signalCount = 65

// A signalEntry is boot.c's struct go_signal.
type signalEntry struct {
	Flags            int32
	_                int32
	Name, NameLength uint64
}

// A goObject is what Go's linker wrote for the runtime.
type goObject struct {
	*elf.File
	symbols []elf.Symbol
}

// checkGoObject says how Go's object differs from what the shim assumes. Go
// promises none of it, and a mismatch would corrupt memory in users' programs.
func checkGoObject(path string) (err error) {
	file, err := elf.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	o := goObject{File: file}
	if o.symbols, err = file.Symbols(); err != nil {
		return err
	}
	if err := o.checkInitialiser(); err != nil {
		return err
	}
	return o.checkSignals()
}

func (o goObject) find(name string, kind elf.SymType) (elf.Symbol, error) {
	i := slices.IndexFunc(o.symbols, func(s elf.Symbol) bool {
		return s.Name == name && elf.ST_TYPE(s.Info) == kind && s.Section != elf.SHN_UNDEF && int(s.Section) < len(o.Sections)
	})
	if i < 0 {
		return elf.Symbol{}, fmt.Errorf("it does not define %s", name)
	}
	return o.symbols[i], nil
}

// A place is an offset in a section.
type place struct {
	section elf.SectionIndex
	offset  uint64
}

// pointers maps the offset of each pointer in a section to what it points to.
func (o goObject) pointers(section elf.SectionIndex) (map[uint64]place, error) {
	targets := map[uint64]place{}
	for _, s := range o.Sections {
		if s.Type != elf.SHT_RELA || s.Info != uint32(section) {
			continue
		}
		relocations := make([]elf.Rela64, s.Size/uint64(binary.Size(elf.Rela64{})))
		if err := binary.Read(s.Open(), o.ByteOrder, relocations); err != nil {
			return nil, err
		}
		for _, r := range relocations {
			// Symbols leaves out the table's null entry.
			if i := int(elf.R_SYM64(r.Info)) - 1; i >= 0 && i < len(o.symbols) && int(o.symbols[i].Section) < len(o.Sections) {
				targets[r.Off] = place{o.symbols[i].Section, o.symbols[i].Value + uint64(r.Addend)}
			}
		}
	}
	return targets, nil
}

func (o goObject) read(at place, size int) []byte {
	data, section := make([]byte, size), o.Sections[at.section]
	if section.ReaderAt == nil {
		return nil
	}
	n, _ := section.ReadAt(data, int64(at.offset))
	return data[:n]
}

// checkInitialiser makes sure that calling one function does all that the removed .init_array would.
func (o goObject) checkInitialiser() error {
	initialiser, err := o.find(goInitialiser, elf.STT_FUNC)
	if err != nil {
		return err
	}
	index := slices.IndexFunc(o.Sections, func(s *elf.Section) bool { return s.Name == ".init_array" })
	if index < 0 {
		return errors.New("it has no .init_array")
	}
	called, err := o.pointers(elf.SectionIndex(index))
	if err == nil && (len(called) != 1 || called[0] != place{initialiser.Section, initialiser.Value}) {
		return fmt.Errorf("its .init_array does not hold %s alone", goInitialiser)
	}
	return err
}

// checkSignals reads the table as boot.c does, and expects each signal's name at its number.
func (o goObject) checkSignals() error {
	table, err := o.find(goSignals, elf.STT_OBJECT)
	if err != nil {
		return err
	}
	var entries [signalCount]signalEntry
	if table.Size != uint64(binary.Size(entries)) {
		return fmt.Errorf("%s has %d bytes, not %d", goSignals, table.Size, binary.Size(entries))
	}
	if _, err := binary.Decode(o.read(place{table.Section, table.Value}, int(table.Size)), o.ByteOrder, &entries); err != nil {
		return fmt.Errorf("%s can't be read: %w", goSignals, err)
	}
	names, err := o.pointers(table.Section)
	if err != nil {
		return err
	}
	const nameOffset = 8
	for _, signal := range []struct {
		number int
		name   string
	}{{1, "SIGHUP"}, {11, "SIGSEGV"}, {31, "SIGSYS"}} {
		entry := entries[signal.number]
		at, ok := names[table.Value+uint64(signal.number*binary.Size(entry)+nameOffset)]
		if !ok || entry.Flags == 0 || entry.NameLength < uint64(len(signal.name)) || !bytes.Equal(o.read(at, len(signal.name)), []byte(signal.name)) {
			return fmt.Errorf("entry %d of %s is not the flags and the name of %s", signal.number, goSignals, signal.name)
		}
	}
	return nil
}
