package check

import (
	"sync"

	"github.com/offcc/offcc/internal/wire/checkwire"
	"github.com/offcc/offcc/internal/wire/toolwire"
)

// A Link is the process's connection to offcc check, which its devices share.
type Link struct {
	channel *toolwire.Channel
	// mu pairs each image with its answer and its number.
	mu     sync.Mutex
	images int
}

// NewLink takes over a channel.
func NewLink(channel *toolwire.Channel) *Link { return &Link{channel: channel} }

// send ignores failure: with offcc check gone, there is nobody to tell.
func (l *Link) send(m checkwire.Message) { _ = l.channel.Send(m) }

// describe gives an image's number and its layout, which may be empty.
func (l *Link) describe(image []byte) (number int, layout checkwire.Layout) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.channel.Send(checkwire.Message{Image: image}) == nil {
		_ = l.channel.Receive(&layout)
	}
	l.images++
	return l.images - 1, layout
}
