package llvm

// An AttrIndex picks the function itself, its result, or a parameter.
type AttrIndex uint32

// OnResult and OnFunction are the places that are not parameters.
const (
	OnResult   AttrIndex = 0
	OnFunction AttrIndex = 1<<32 - 1
)

// OnParam is the place of the parameter at position i.
func OnParam(i int) AttrIndex { return AttrIndex(i + 1) }

// An Attr is an attribute of a function or call. Zero is no attribute.
type Attr uintptr

// enumKind is the number of a built-in attribute, and 0 for string attributes.
func enumKind(name string) uintptr {
	return uintptr(callInt("LLVMGetEnumAttributeKindForName", uintptr(text(name)), uintptr(len(name))))
}

// NewAttr makes a built-in attribute with no argument, such as "convergent".
func NewAttr(name string) Attr {
	return Attr(call("LLVMCreateEnumAttribute", process.context, enumKind(name), 0))
}

// StringAttr makes an attribute of the form "key"="value".
func StringAttr(key, value string) Attr {
	return Attr(call("LLVMCreateStringAttribute", process.context,
		uintptr(text(key)), uintptr(len(key)), uintptr(text(value)), uintptr(len(value))))
}

// Text is a string attribute's value.
func (a Attr) Text() string { return sizedString("LLVMGetStringAttributeValue", uintptr(a)) }

// Number is the argument of an attribute such as align.
func (a Attr) Number() uint64 { return uint64(call("LLVMGetEnumAttributeValue", uintptr(a))) }

// Type is the argument of an attribute such as byval.
func (a Attr) Type() Type { return Type(call("LLVMGetTypeAttributeValue", uintptr(a))) }

// either picks the API's function for a function or for a call.
func (v Value) either(forFunction, forCall string) string {
	if v.Kind() == FunctionKind {
		return forFunction
	}
	return forCall
}

// Attr finds a built-in or string attribute of a function or call.
func (v Value) Attr(at AttrIndex, name string) Attr {
	if kind := enumKind(name); kind != 0 {
		return Attr(call(v.either("LLVMGetEnumAttributeAtIndex", "LLVMGetCallSiteEnumAttribute"), uintptr(v), uintptr(at), kind))
	}
	return Attr(call(v.either("LLVMGetStringAttributeAtIndex", "LLVMGetCallSiteStringAttribute"),
		uintptr(v), uintptr(at), uintptr(text(name)), uintptr(len(name))))
}

// Attrs lists the attributes at one place.
func (v Value) Attrs(at AttrIndex) []Attr {
	attrs := make([]Attr, callInt(v.either("LLVMGetAttributeCountAtIndex", "LLVMGetCallSiteAttributeCount"), uintptr(v), uintptr(at)))
	call(v.either("LLVMGetAttributesAtIndex", "LLVMGetCallSiteAttributes"), uintptr(v), uintptr(at), uintptr(array(attrs)))
	return attrs
}

// AddAttrs adds attributes, replacing those of the same names.
func (v Value) AddAttrs(at AttrIndex, attrs ...Attr) {
	for _, attr := range attrs {
		call(v.either("LLVMAddAttributeAtIndex", "LLVMAddCallSiteAttribute"), uintptr(v), uintptr(at), uintptr(attr))
	}
}

// RemoveAttrs removes built-in or string attributes, where present.
func (v Value) RemoveAttrs(at AttrIndex, names ...string) {
	for _, name := range names {
		if kind := enumKind(name); kind != 0 {
			call(v.either("LLVMRemoveEnumAttributeAtIndex", "LLVMRemoveCallSiteEnumAttribute"), uintptr(v), uintptr(at), kind)
			continue
		}
		call(v.either("LLVMRemoveStringAttributeAtIndex", "LLVMRemoveCallSiteStringAttribute"),
			uintptr(v), uintptr(at), uintptr(text(name)), uintptr(len(name)))
	}
}
