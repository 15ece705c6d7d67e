package rendezvous

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/offcc/offcc/internal/wire/toolwire"
)

const helloVariable = "OFFCC_TEST_HELLO"

// TestMain plays a program's runtime when it is given a Hello to send, or "none".
// That is the runtime of 0.2.0, which hangs up on an answer that it does not know.
func TestMain(m *testing.M) {
	hello := os.Getenv(helloVariable)
	if hello == "" {
		os.Exit(m.Run())
	}
	id, _ := strconv.ParseUint(os.Getenv(toolwire.Trace.Variable), 10, 64)
	connection, err := net.Dial("unix", "@"+toolwire.ID(id).Socket())
	if err != nil {
		panic(err)
	}
	err = binary.Write(connection, binary.NativeEndian, toolwire.Greeting{Version: 1})
	_, readErr := connection.Read(make([]byte, 1))
	if hello != "none" {
		err = errors.Join(err, toolwire.NewChannel(connection).Send(json.RawMessage(hello)))
	}
	if err = errors.Join(err, readErr, connection.Close()); err != nil {
		panic(err)
	}
	// It runs on until its input ends.
	_, _ = io.ReadAll(os.Stdin)
}

func TestOpen(t *testing.T) {
	for hello, want := range map[string]string{
		`{"Version": 2}`:                   "open",
		`{"Version": 2, "Declines": true}`: "declined",
		`{"Version": 3}`:                   "killed",
		"none":                             "killed",
	} {
		outcome := make(chan string, 1)
		listener, err := Listen(Server{Tool: toolwire.Debug, Fail: func(err error) { t.Error(err) }, Serve: func(p *Peer) {
			switch channel, err := p.Open(); {
			case errors.Is(err, ErrOtherVersion):
				outcome <- "killed"
			case channel != nil:
				outcome <- "open"
			default:
				outcome <- "declined"
			}
		}})
		if err != nil {
			t.Fatal(err)
		}
		program := exec.Command(os.Args[0])
		program.Env = append(append(os.Environ(), listener.Environment()...), helloVariable+"="+hello)
		input, err := program.StdinPipe()
		if err = errors.Join(err, program.Start()); err != nil {
			t.Fatal(err)
		}
		var got string
		select {
		case got = <-outcome:
		case <-time.After(time.Minute):
		}
		err = errors.Join(input.Close(), program.Wait())
		if listener.Close(); got != want || (err != nil) != (want == "killed") {
			t.Errorf("%s: %s, and the program ended with %v", hello, got, err)
		}
	}
}
