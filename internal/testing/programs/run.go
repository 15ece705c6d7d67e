package programs

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Result is how a run of a built program went.
type Result struct {
	// Stderr has the runtime's log taken out.
	Stdout, Stderr string
	// Err is set if it did not exit with status 0.
	Err error
	// Images has the architecture of each image loaded.
	Images []string
	// Kernels counts the kernels that finished, by device number.
	Kernels map[string]int
}

// Run runs a program with offload mandatory and its launches logged, unless env says otherwise.
func Run(limit time.Duration, env []string, program string, args ...string) *Result {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = slices.Concat(os.Environ(), []string{"OMP_TARGET_OFFLOAD=mandatory", "OFFCC_LOG=launch"}, env)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	r := &Result{Err: cmd.Run(), Kernels: map[string]int{}}
	if ctx.Err() != nil {
		r.Err = fmt.Errorf("it did not end within %v", limit)
	}
	r.Stdout = stdout.String()
	event := regexp.MustCompile(`^offcc: device (\d+): (load|launch|done) (\S+)`)
	for line := range strings.Lines(stderr.String()) {
		switch m := event.FindStringSubmatch(line); {
		case m == nil:
			r.Stderr += line
		case m[2] == "load":
			r.Images = append(r.Images, m[3])
		case m[2] == "done":
			r.Kernels[m[1]]++
		}
	}
	return r
}

// Check says how the run differs from one that printed want and nothing else.
// Host fallback prints the same, so a kernel must have run too.
func (r *Result) Check(want string) error {
	switch {
	case r.Err != nil:
		return fmt.Errorf("%w\n%s%s", r.Err, r.Stdout, r.Stderr)
	case r.Stdout != want || r.Stderr != "":
		return fmt.Errorf("it printed\n%s%sand should print\n%s", r.Stdout, r.Stderr, want)
	case len(r.Kernels) == 0:
		return fmt.Errorf("no kernel ran on a device")
	}
	return nil
}
