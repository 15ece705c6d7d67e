package compat

// The flags of list items that only flang's repairs read. The last three are offcc's own, as in the runtime's package mapping.
const (
	mapAttached, mapParam, mapReturned  = 0x10, 0x20, 0x40
	mapImplicit, mapParentShift         = 0x200, 48
	mapSnapshot, mapTyped, mapDescribed = 1 << 41, 1 << 42, 1 << 43
)
