package ptx

import "strings"

// An Outline is what a tool that edits DWARF needs of a module.
type Outline struct {
	// Spaces gives the state space of the variables of the module and of its
	// functions. It leaves out parameters, and a name that is declared in two spaces.
	Spaces map[string]Space
	// Sections has the DWARF sections.
	Sections []*Section
}

// ParseOutline reads only declarations and DWARF sections. Unlike Parse, it takes
// any instruction or directive, since inline assembly may hold all that ptxas knows.
func ParseOutline(text []byte) (*Outline, error) {
	p := &parser{scanner: scanner{text: string(text), line: 1, anyPunctuation: true}, module: new(Module)}
	spaces, ambiguous := map[string]Space{}, map[string]bool{}
	for p.next(); p.token.kind != endToken; {
		if p.accept(".section") {
			if strings.HasPrefix(p.token.text, ".debug_") {
				p.section()
			}
			continue
		}
		if p.is(".global") || p.is(".const") || p.is(".shared") || p.is(".local") {
			// These words also qualify parameters, so a copy of the parser tries first.
			ahead := *p
			space := ahead.element().Space
			if name := ahead.name(); ahead.err == nil {
				earlier, declared := spaces[name]
				spaces[name], ambiguous[name] = space, ambiguous[name] || declared && earlier != space
			}
		}
		p.next()
	}
	if p.err != nil {
		return nil, p.err
	}
	for name, twice := range ambiguous {
		if twice {
			delete(spaces, name)
		}
	}
	return &Outline{Spaces: spaces, Sections: p.module.Sections}, nil
}

// Section gives the first section of that name, or nil.
func (o *Outline) Section(name string) *Section {
	for _, s := range o.Sections {
		if s.Name == name {
			return s
		}
	}
	return nil
}
