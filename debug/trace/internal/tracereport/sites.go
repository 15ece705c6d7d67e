package tracereport

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/wire/tracewire"
)

// A subject is what a record's name names.
type subject uint8

const (
	anImage subject = iota
	aKernel
	aVariable
)

// A siteKey is a record's texts as they arrive.
type siteKey struct {
	subject                subject
	name, location, region string
	// host tells apart the variables that have no name.
	host uint64
}

// otherAddresses is the host of a siteKey past maxAddresses.
const otherAddresses = 1

// A site is where the events with one siteKey are counted.
type site struct {
	number         int
	name, location string
	// variable is set for memory. kernel is set for a kernel, and for what its construct maps.
	variable *Variable
	kernel   *Kernel
}

func (r *Report) siteOf(e *tracewire.Record) *site {
	key := siteKey{subject: aVariable, name: e.Name, location: e.Location, region: e.Region}
	switch {
	case e.Kind == tracewire.ImageLoad:
		key.subject = anImage
	case e.Kind == tracewire.KernelLaunch || e.Kind == tracewire.KernelDone:
		key.subject = aKernel
	case e.Name == "":
		key.host = e.Host
	}
	if s := r.sites[key]; s != nil {
		return s
	}
	if len(r.sites) >= maxSites || r.textBytes >= maxTextBytes {
		key = siteKey{subject: key.subject, name: "(others)"}
	} else if key.host != 0 && r.addresses[key.location+key.region] >= maxAddresses {
		key.host = otherAddresses
	}
	if s := r.sites[key]; s != nil {
		return s
	}
	key.name, key.location, key.region = strings.Clone(key.name), strings.Clone(key.location), strings.Clone(key.region)
	if key.host != 0 {
		r.addresses[key.location+key.region]++
	}
	s := r.newSite(key)
	r.sites[key] = s
	r.textBytes += len(key.name) + len(key.location) + len(key.region) + len(s.name) + len(s.location)
	return s
}

func (r *Report) newSite(key siteKey) *site {
	s := &site{number: len(r.sites), name: key.name, location: r.Resolve(key.location)}
	switch key.subject {
	case aKernel:
		s.kernel = r.kernelAt(key.name, s.location)
		s.name, s.location = s.kernel.Name, s.kernel.Location
	case aVariable:
		if key.region != "" {
			s.kernel = r.kernelAt(key.region, s.location)
			s.location = s.kernel.Location
		}
		s.name = variableName(key)
		row := rowKey{s.name, s.location}
		if r.variables[row] == nil {
			r.variables[row] = &Variable{Name: s.name, Location: s.location}
		}
		s.variable = r.variables[row]
	}
	return s
}

func variableName(key siteKey) string {
	switch {
	case key.name != "":
		return key.name
	case key.host == otherAddresses:
		return "(other addresses)"
	case key.host != 0:
		return fmt.Sprintf("%#x", key.host)
	case key.region != "":
		return "(private variables)"
	}
	return "(device memory)"
}

func (r *Report) kernelAt(symbol, location string) *Kernel {
	row := rowKey{symbol, location}
	if r.kernels[row] == nil {
		name, isRegion := kernelName(symbol)
		if isRegion {
			location = cmp.Or(location, name)
		}
		r.kernels[row] = &Kernel{Name: name, Symbol: symbol, Location: location}
	}
	return r.kernels[row]
}

// kernelName gives "FUNCTION:LINE" for __omp_offloading_DEVICE_FILE_FUNCTION_lLINE,
// which may end in _NUMBER when a line has several regions.
func kernelName(symbol string) (name string, isRegion bool) {
	const maxLengthLog2 = 10
	readable := func(name string) string {
		return demangle.Filter(offload.FortranName(name), demangle.NoParams, demangle.MaxLength(maxLengthLog2))
	}
	rest, prefixed := strings.CutPrefix(symbol, "__omp_offloading_")
	if fields := strings.SplitN(rest, "_", 3); prefixed && len(fields) == 3 {
		if at := strings.LastIndex(fields[2], "_l"); at >= 0 {
			line, _, _ := strings.Cut(fields[2][at+len("_l"):], "_")
			return readable(fields[2][:at]) + ":" + line, true
		}
	}
	return readable(symbol), false
}
