package fortran

import "strings"

// hasDeviceAddr is the first version with that clause.
const hasDeviceAddr = 51

// moveDeviceVariables moves arrays and numbers from is_device_ptr, where flang refuses them, to has_device_addr.
// OpenMP 4.5 and 5.0 have no other way to write that, and later versions give it this meaning.
func (r *rewriter) moveDeviceVariables(c *construct) {
	var pointers, variables []string
	for _, item := range c.items("is_device_ptr") {
		// C_PTR may go by any name, so every scalar of a derived type stays.
		if a, known := r.describe(c, item); known && (a.rank > 0 || !strings.HasPrefix(a.typeName, "TYPE(")) {
			variables = append(variables, item)
		} else {
			pointers = append(pointers, item)
		}
	}
	if variables == nil {
		return
	}
	r.movesDeviceVariables = true
	if c.drop("is_device_ptr").add("has_device_addr", strings.Join(variables, ",")); pointers != nil {
		c.add("is_device_ptr", strings.Join(pointers, ","))
	}
}
