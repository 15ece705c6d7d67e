package faults

import (
	"crypto/rand"
	"os"

	"golang.org/x/sys/unix"

	"github.com/offcc/offcc/debug/internal/rendezvous"
)

// A Listener serves the processes of this user that know its name, so that a
// program's children are checked too.
type Listener struct {
	*rendezvous.Listener
	// Name is the socket's, in Linux's abstract namespace.
	Name string
}

// Listen starts to hand connections to a collector.
func Listen(c *Collector) (*Listener, error) {
	name := "offcc-check-" + rand.Text()
	listener, err := rendezvous.Listen(name, func(process *os.File, peer *unix.Ucred) {
		if int(peer.Uid) == os.Geteuid() {
			c.Serve(process)
		}
	}, c.fail)
	if err != nil {
		return nil, err
	}
	return &Listener{listener, name}, nil
}
