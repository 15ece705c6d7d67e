package rt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/internal/ir/irtext"
)

// LibraryAttr tells the libraries' functions from the program's, once they are linked.
const LibraryAttr = "offcc-library"

// tiedAttributes start the function attributes that tie code to a processor, or that keep it from being inlined into users' code.
var tiedAttributes = []string{`"target-cpu"`, `"target-features"`, `"tune-cpu"`, `"no-builtins"`, `"uniform-work-group-size"`, `"denormal-fp-math`}

// portable rewrites IR, as LLVM prints it, to suit any of a vendor's
// processors, and to be the same wherever it was built.
func (r Recipe) portable(printed, name string) (string, error) {
	listing, err := irtext.NewListing(printed)
	if err != nil {
		return "", err
	}
	isTied := func(attribute string) bool {
		return r.InferredAttrs != "" && strings.HasPrefix(attribute, `"`+r.InferredAttrs) ||
			slices.ContainsFunc(tiedAttributes, func(tied string) bool { return strings.HasPrefix(attribute, tied) })
	}
	listing.SetSourceName("offcc/" + name)
	listing.EditAttributes(func(attributes []string) []string {
		return append(slices.DeleteFunc(attributes, isTied), strconv.Quote(LibraryAttr))
	})
	return listing.String(), nil
}
