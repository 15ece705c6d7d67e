package fortran

// These declare the procedures that rewritten code calls. None has a definition: the pass flang-amendments replaces the calls.
var (
	// runtimeChunk gives the chunk size of schedule(runtime) for a number of iterations.
	runtimeChunk = []string{"interface", "integer(8) function offcc_runtime_chunk(trips) bind(c, name='__offcc_runtime_chunk')",
		"integer(8), value :: trips", "end function", "end interface"}

	// sectionStart gives its first argument, and makes the item with that subscript cover a section's bytes.
	sectionStart = []string{"interface", "integer(8) function offcc_section_start(subscript, section) bind(c, name='__offcc_section_start')",
		"integer(8), value :: subscript", "type(*), intent(in) :: section(..)", "end function", "end interface"}

	// setInteger stores a value in an integer of some bytes.
	setInteger = []string{"interface", "subroutine offcc_set(x, value, bytes) bind(c, name='__offcc_set')",
		"type(*) :: x", "integer(8), value :: value", "integer(4), value :: bytes", "end subroutine", "end interface"}

	// swap atomically gives x the new value if it still has the old, and else reads it into old. It sets done to 1 or 0.
	swap = []string{"interface", "pure subroutine offcc_swap(x, old, new, bytes, done) bind(c, name='__offcc_swap')",
		"type(*), intent(inout) :: x, old, new", "integer(4), value :: bytes", "integer(4), intent(out) :: done", "end subroutine", "end interface"}
)
