package offload

import "testing"

// The texts are as clang and flang write them.
func TestSourceTexts(t *testing.T) {
	for text, want := range map[string]MapName{
		";a[0:n];dir/main.c;6;27;;":     {"a[0:n]", "dir/main.c:6:27"},
		";s.field;main.c;6;27;;":        {"s.field", "main.c:6:27"},
		";/src/heat.F90;u;6;27;;":       {"u", "/src/heat.F90:6:27"},
		";heat.f90;u(1:int(2.5));6;7;;": {"u(1:int(2.5))", "heat.f90:6:7"},
		";heat.f90;unknown;6;27;;":      {"", "heat.f90:6:27"},
		";unknown;unknown;0;0;;":        {},
		"":                              {},
	} {
		if got := ParseMapName(text); got != want {
			t.Errorf("%s is %+v, want %+v", text, got, want)
		}
	}
	for text, want := range map[string]string{
		";main.c;main;12;1;;": "main.c:12", ";FIRModule;HEAT;13;9;;": "HEAT:13", ";FIRModule;_QMheatPstep;4;9;;": "heat::step:4", ";unknown;unknown;0;0;;": "", ";": "",
	} {
		if got := ParseIdent(text); got != want {
			t.Errorf("%s is at %q, want %q", text, got, want)
		}
	}
}
