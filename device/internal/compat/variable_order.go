package compat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/irtext"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// The starts of the names of a variable's entry, and of the string in that.
const (
	entryPrefix     = ".offloading.entry."
	entryNamePrefix = ".offloading.entry_name."
)

// VariableOrder sorts declare target variables by name. clang writes those of one
// directive in the order of their addresses in its memory, which differs from run to run.
//
// Only printed IR can be reordered. It is read back in a new context, so that its
// types keep their names, and every other module dies: this pass must come last.
// A module that is in order already goes the same way, so that its bytes can't depend on that.
var VariableOrder = pass.Pass{Name: "sort-variables", When: mayVary, Run: func(u *pass.Unit) error {
	ranks := rankGlobals(u.Module)
	if used := u.Module.Global("llvm.compiler.used"); used != 0 && !used.IsDeclaration() {
		items := used.Initializer().Operands()
		sortAmong(items, func(i int) string { return ranks[ir.Strip(items[i])] })
		used.SetInitializer(llvm.ConstArray(used.Initializer().Type().Element(), items...))
	}
	tables := setTablesAside(u.Module)
	l, err := irtext.NewListing(u.Module.String())
	if err != nil {
		return fmt.Errorf("internal error in reading printed IR: %w", err)
	}
	globals := u.Module.Globals()
	if len(globals) != len(l.Globals) {
		return fmt.Errorf("internal error: the printed IR has %d of the module's %d globals", len(l.Globals), len(globals))
	}
	var lines []irtext.GlobalVariable
	descriptions := map[string]string{}
	for i, global := range globals {
		lines = append(lines, *l.Globals[i])
		for _, node := range l.Globals[i].Attached("dbg") {
			descriptions[string(node.Ref())] = ranks[global]
		}
	}
	sortAmong(lines, func(i int) string { return ranks[globals[i]] })
	for i, line := range lines {
		*l.Globals[i] = line
	}
	for unit := range l.Nodes("DICompileUnit") {
		if list := unit.Follow("globals"); list != nil {
			sortAmong(list.Fields(), func(i int) string { return descriptions[list.Fields()[i]] })
		}
	}
	sortRecords(l)
	sortImports(l)
	// Each of these nodes holds one entry's string.
	var symbols []string
	nodes := l.Named("llvm.offloading.symbols")
	for _, node := range nodes {
		symbols = append(symbols, node.Fields()[0])
	}
	slices.Sort(symbols)
	for i, node := range nodes {
		node.Fields()[0] = symbols[i]
	}

	source := pass.State[Source](u)
	source.Warnings, source.Host = append(source.Warnings, llvm.Warnings()...), 0
	llvm.Reset()
	if u.Module, err = llvm.Parse([]byte(l.String()), u.Target.Name); err != nil {
		return err
	}
	return restoreTables(u.Module, tables)
}}

// minTableBytes is the size from which printing and parsing an initializer is worth avoiding.
const minTableBytes = 256

// setTablesAside zeroes the large initializers that hold only numbers, and gives them as bitcode.
func setTablesAside(m llvm.Module) []byte {
	tables := llvm.NewModule("tables")
	defer tables.Dispose()
	for _, global := range m.Globals() {
		if global.IsDeclaration() || global.Name() == "" {
			continue
		}
		// A named type would be another type when it is read back.
		if t := global.ValueType(); m.SizeOf(t) >= minTableBytes && !strings.Contains(t.String(), "%") && isNumbers(global.Initializer()) {
			tables.AddGlobal(global.Name(), t, 0).SetInitializer(global.Initializer())
			global.SetInitializer(llvm.Null(t))
		}
	}
	return tables.Bitcode()
}

// isNumbers says that a constant refers to no global.
func isNumbers(v llvm.Value) bool {
	return v.Type().Kind() != llvm.PointerKind && !slices.ContainsFunc(v.Operands(), func(part llvm.Value) bool { return !isNumbers(part) })
}

// restoreTables undoes setTablesAside. Numbers belong to the context, so they outlive their module.
func restoreTables(m llvm.Module, bitcode []byte) error {
	tables, err := llvm.Parse(bitcode, "tables")
	if err != nil {
		return err
	}
	defer tables.Dispose()
	for _, table := range tables.Globals() {
		m.Global(table.Name()).SetInitializer(table.Initializer())
	}
	return nil
}

// mayVary also holds after other sorts, since the order in which values were named shows in bitcode.
func mayVary(u *pass.Unit) bool {
	return pass.State[Source](u).Reordered || ir.IsFromFlang(u.Module) && len(u.Module.NamedMetadata("llvm.dbg.cu")) > 0 ||
		len(ir.Exports(u.Module)) > 1 || len(referencePointers(u.Module)) > 1
}

// referencePointers stand for `link` variables, and under unified shared memory for any that is declared.
func referencePointers(m llvm.Module) []llvm.Value {
	return slices.DeleteFunc(m.Globals(), func(v llvm.Value) bool { return !strings.HasSuffix(v.Name(), ir.ReferenceSuffix) })
}

// rankGlobals gives a sort key for each such variable, and for the globals that come with it.
func rankGlobals(m llvm.Module) map[llvm.Value]string {
	ranks := map[llvm.Value]string{}
	rank := func(global llvm.Value, key string) {
		if global != 0 && global.Kind() == llvm.GlobalKind {
			ranks[global] = key + global.Name()
		}
	}
	for _, pointer := range referencePointers(m) {
		if rank(pointer, "1"); !pointer.IsDeclaration() {
			rank(pointer.Initializer(), "1")
		}
	}
	for _, export := range ir.Exports(m) {
		rank(m.Global(export.Name), "1")
		// A device pass keeps a static variable alive through a pointer, whose name depends on the target.
		rank(cmp.Or(m.Global("_"+export.Name+"$ref"), m.Global("."+export.Name+".ref")), "1")
		entry := m.Global(entryPrefix + export.Name)
		if entry == 0 || entry.IsDeclaration() {
			continue
		}
		rank(entry, "2")
		// The strings are numbered as they were written.
		for i := range entry.Initializer().Type().Fields() {
			if text := entry.Initializer().Element(i); text.Kind() == llvm.GlobalKind && strings.HasPrefix(text.Name()+".", entryNamePrefix) {
				text.SetName(entryNamePrefix + export.Name)
				rank(text, "2")
			}
		}
	}
	return ranks
}

// sortRecords sorts the variables of omp_offload.info, and deals out again their places in the entry table.
func sortRecords(l *irtext.Listing) {
	const nameField, placeField = 1, 3
	nodes := slices.DeleteFunc(l.Named("omp_offload.info"), func(node *irtext.Node) bool {
		return len(node.Fields()) != placeField+1 || node.Fields()[0] != fmt.Sprint("i32 ", ir.VariableRecord)
	})
	var records [][]string
	var places []string
	for _, node := range nodes {
		records, places = append(records, slices.Clone(node.Fields())), append(places, node.Fields()[placeField])
	}
	slices.SortFunc(records, func(a, b []string) int { return cmp.Compare(a[nameField], b[nameField]) })
	// They are numbers, so a shorter one is smaller.
	slices.SortFunc(places, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	for i, node := range nodes {
		records[i][placeField] = places[i]
		copy(node.Fields(), records[i])
	}
}

// sortImports sorts the modules that each Fortran procedure's debug information says it uses. flang's order of those varies too.
func sortImports(l *irtext.Listing) {
	for procedure := range l.Nodes("DISubprogram") {
		list := procedure.Follow("retainedNodes")
		if list == nil {
			continue
		}
		nodes := list.Elements()
		sortAmong(list.Fields(), func(i int) string {
			if nodes[i] == nil || nodes[i].Kind() != "DIImportedEntity" {
				return ""
			}
			if entity := nodes[i].Follow("entity"); entity != nil && entity.Kind() == "DIModule" {
				return entity.Get("name")
			}
			return ""
		})
	}
}

// sortAmong sorts the items that have a key, within the places that those hold.
func sortAmong[T any](items []T, key func(index int) string) {
	var places []int
	for i := range items {
		if key(i) != "" {
			places = append(places, i)
		}
	}
	order, before := slices.Clone(places), slices.Clone(items)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(key(a), key(b)) })
	for i, place := range places {
		items[place] = before[order[i]]
	}
}
