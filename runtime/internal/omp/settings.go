package omp

import (
	"fmt"
	"strconv"
	"strings"
)

// policy is the value of OMP_TARGET_OFFLOAD.
type policy string

const (
	offloadDefault   policy = "default"
	offloadMandatory policy = "mandatory"
	offloadDisabled  policy = "disabled"
)

// settings are read from the environment once, when the runtime starts.
type settings struct {
	policy policy
	// Zero means unset.
	teams, teamThreads, threadLimit uint32
}

func readSettings(getenv func(string) string) (s settings, err error) {
	text := getenv("OMP_TARGET_OFFLOAD")
	switch s.policy = policy(strings.ToLower(strings.TrimSpace(text))); s.policy {
	case "", offloadDefault, offloadMandatory, offloadDisabled:
	default:
		return s, fmt.Errorf("OMP_TARGET_OFFLOAD is %q: use default, mandatory or disabled", text)
	}
	s.teams = positive(getenv("OMP_NUM_TEAMS"))
	s.teamThreads = positive(getenv("OMP_TEAMS_THREAD_LIMIT"))
	s.threadLimit = positive(getenv("OMP_THREAD_LIMIT"))
	return s, nil
}

// positive gives zero for a bad value, of which libomp already warns.
func positive(text string) uint32 {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0
	}
	return uint32(n)
}
