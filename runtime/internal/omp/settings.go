package omp

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/offcc/offcc/runtime/internal/choice"
	"github.com/offcc/offcc/runtime/internal/privilege"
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
	choice *choice.Settings
	policy policy
	// Zero means unset.
	teams, teamThreads, threadLimit uint32
	logEntries, logMap, logLaunch   bool
}

func readSettings(getenv func(string) string) (s settings, err error) {
	if s.choice, err = choice.ParseSettings("", getenv); err != nil {
		return s, err
	}
	text := getenv("OMP_TARGET_OFFLOAD")
	switch s.policy = policy(strings.ToLower(strings.TrimSpace(text))); s.policy {
	case "", offloadDefault, offloadMandatory, offloadDisabled:
	default:
		return s, fmt.Errorf("OMP_TARGET_OFFLOAD is %q: use default, mandatory or disabled", text)
	}
	s.teams = positive(getenv("OMP_NUM_TEAMS"))
	s.teamThreads = positive(getenv("OMP_TEAMS_THREAD_LIMIT"))
	s.threadLimit = positive(getenv("OMP_THREAD_LIMIT"))
	if privilege.Raised() {
		// The log shows addresses.
		return s, nil
	}
	for topic := range strings.SplitSeq(getenv("OFFCC_LOG"), ",") {
		switch strings.TrimSpace(topic) {
		case "":
		case "entries":
			s.logEntries = true
		case "map":
			s.logMap = true
		case "launch":
			s.logLaunch = true
		default:
			return s, fmt.Errorf("OFFCC_LOG names %q: use entries, map or launch, separated by commas", topic)
		}
	}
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
