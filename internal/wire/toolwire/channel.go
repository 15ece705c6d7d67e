package toolwire

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"sync"
)

// A Channel carries messages as JSON, each after its length in four bytes. Any
// goroutine may send, and one at a time may receive.
type Channel struct {
	stream  io.ReadWriter
	sending sync.Mutex
}

// NewChannel reads no further than each message, so channels may take turns on a stream.
func NewChannel(stream io.ReadWriter) *Channel { return &Channel{stream: stream} }

// Send writes one message.
func (c *Channel) Send(message any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if len(body) > math.MaxUint32 {
		return fmt.Errorf("a message of %d bytes is too long", len(body))
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	_, err = c.stream.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body...))
	return err
}

// Receive reads one message. It gives io.EOF only if the stream ends between two.
func (c *Channel) Receive(message any) error {
	var size [4]byte
	if _, err := io.ReadFull(c.stream, size[:]); err != nil {
		return err
	}
	// The buffer grows with what arrives, so a damaged length costs no memory.
	var body bytes.Buffer
	if _, err := io.CopyN(&body, c.stream, int64(binary.LittleEndian.Uint32(size[:]))); err == io.EOF {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	return json.Unmarshal(body.Bytes(), message)
}
