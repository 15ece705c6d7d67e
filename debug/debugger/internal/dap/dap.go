// Package dap serves the Debug Adapter Protocol, by which editors drive offcc debug.
//
// One goroutine reads and answers requests. Another runs the program, and
// reports its stop. Both hold the session's lock to touch it or the server.
package dap

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/google/go-dap"

	"github.com/offcc/offcc/debug/debugger/internal/session"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

type server struct {
	// defaults come from the command line.
	defaults session.Config
	session  *session.Session
	// firstLine is the client's number for a file's first line.
	firstLine int
	// breakpoints are kept by source path, and those of functions under "".
	breakpoints map[string][]*session.Breakpoint
	// frames and containers are what the client has numbers for, from 1, during one stop.
	frames     []frame
	containers []container
	// busy is set while the program runs.
	busy    bool
	running sync.WaitGroup

	writing  sync.Mutex
	out      io.Writer
	sequence int
}

// Serve talks to one client until it disconnects. Its launch request adds to defaults.
func Serve(in io.Reader, out io.Writer, defaults session.Config) error {
	s := &server{defaults: defaults, out: out, firstLine: 1, breakpoints: map[string][]*session.Breakpoint{}}
	defer s.end()
	for requests := bufio.NewReader(in); ; {
		content, err := dap.ReadBaseMessage(requests)
		if errors.Is(err, io.EOF) {
			return nil
		}
		var header dap.Request
		if err == nil {
			err = json.Unmarshal(content, &header)
		}
		if err != nil {
			return fmt.Errorf("not a message of the Debug Adapter Protocol: %w", err)
		}
		if header.Command == "disconnect" {
			s.end()
			s.respond(&header, nil, nil)
			return nil
		}
		s.serve(&header, content)
	}
}

// end kills the program, and waits until that has been reported.
func (s *server) end() {
	if s.session == nil {
		return
	}
	// The program may be about to start.
	s.session.Lock()
	s.session.Abort()
	s.session.Unlock()
	s.running.Wait()
	s.session.Lock()
	defer s.session.Unlock()
	s.session.Kill()
}

func (s *server) serve(header *dap.Request, content []byte) {
	request, err := dap.DecodeProtocolMessage(content)
	if err != nil {
		s.respond(header, nil, err)
		return
	}
	switch r := request.(type) {
	case *dap.InitializeRequest:
		s.initialize(r, content)
	case *dap.LaunchRequest:
		err := s.launch(r)
		if s.respond(header, nil, err); err == nil {
			s.event("initialized", nil)
		}
	default:
		if s.session == nil {
			s.respond(header, nil, errors.New("launch a program first"))
			return
		}
		s.session.Lock()
		if run := s.runner(request); run != nil {
			s.start(header, run)
			return
		}
		defer s.session.Unlock()
		body, err := s.answer(request, header.Command)
		s.respond(header, body, err)
	}
}

func (s *server) initialize(r *dap.InitializeRequest, content []byte) {
	// Lines start at 1 unless the client says otherwise.
	var given struct{ Arguments struct{ LinesStartAt1 *bool } }
	if json.Unmarshal(content, &given) == nil && given.Arguments.LinesStartAt1 != nil && !*given.Arguments.LinesStartAt1 {
		s.firstLine = 0
	}
	s.respond(&r.Request, dap.Capabilities{SupportsConfigurationDoneRequest: true, SupportsConditionalBreakpoints: true,
		SupportsFunctionBreakpoints: true, SupportsEvaluateForHovers: true, SupportsSetVariable: true, SupportsTerminateRequest: true}, nil)
}

func (s *server) launch(r *dap.LaunchRequest) (err error) {
	var given struct {
		Program, Cwd, Device string
		Args                 []string
		Env                  map[string]string
	}
	if s.session != nil {
		return errors.New("a program has been launched already")
	}
	if len(r.Arguments) > 0 {
		if err := json.Unmarshal(r.Arguments, &given); err != nil {
			return fmt.Errorf("the launch configuration: %w", err)
		}
	}
	config := s.defaults
	config.Program, config.Dir, config.Device = cmp.Or(given.Program, config.Program), given.Cwd, cmp.Or(given.Device, config.Device)
	if config.Program == "" {
		return errors.New(`the launch configuration needs a "program"`)
	}
	if given.Args != nil {
		config.Args = given.Args
	}
	for _, name := range slices.Sorted(maps.Keys(given.Env)) {
		config.Env = append(config.Env, name+"="+given.Env[name])
	}
	config.Stdin, config.Stdout, config.Stderr = nil, output{s, "stdout"}, output{s, "stderr"}
	s.session, err = session.New(config)
	return err
}

// An output turns what the program writes into events.
type output struct {
	*server
	category string
}

func (o output) Write(text []byte) (int, error) {
	o.event("output", dap.OutputEventBody{Category: o.category, Output: string(text)})
	return len(text), nil
}

// A message is a response or an event. Its body is one of package dap's, or nil.
type message struct {
	dap.ProtocolMessage
	*outcome
	Event string `json:"event,omitempty"`
	Body  any    `json:"body,omitempty"`
}

type outcome struct {
	RequestSeq int    `json:"request_seq"`
	Success    bool   `json:"success"`
	Command    string `json:"command"`
	Message    string `json:"message,omitempty"`
}

func (s *server) send(m message) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.sequence++
	m.Seq = s.sequence
	// A client that has gone also ends the requests.
	_ = dap.WriteProtocolMessage(s.out, &m)
}

func (s *server) event(name string, body any) {
	s.send(message{ProtocolMessage: dap.ProtocolMessage{Type: "event"}, Event: name, Body: body})
}

func (s *server) respond(request *dap.Request, body any, err error) {
	result := &outcome{RequestSeq: request.Seq, Success: err == nil, Command: request.Command}
	if err != nil {
		result.Message, body = err.Error(), dap.ErrorResponseBody{Error: &dap.ErrorMessage{Format: "{text}", Variables: map[string]string{"text": err.Error()}}}
	}
	s.send(message{ProtocolMessage: dap.ProtocolMessage{Type: "response"}, outcome: result, Body: body})
}

type runner func() (*session.Stop, error)

// runner gives what a request has the program do, or nil if it is not of that kind.
func (s *server) runner(request dap.Message) runner {
	onThread := func(id int, run runner) runner {
		return func() (*session.Stop, error) {
			if err := s.session.SetFocus(id - 1); err != nil {
				return nil, err
			}
			return run()
		}
	}
	switch r := request.(type) {
	case *dap.ConfigurationDoneRequest:
		return s.session.Run
	case *dap.ContinueRequest:
		return s.session.Continue
	case *dap.NextRequest:
		return onThread(r.Arguments.ThreadId, func() (*session.Stop, error) { return s.session.Step(false) })
	case *dap.StepInRequest:
		return onThread(r.Arguments.ThreadId, func() (*session.Stop, error) { return s.session.Step(true) })
	case *dap.StepOutRequest:
		return onThread(r.Arguments.ThreadId, func() (*session.Stop, error) { return s.session.Finish(0) })
	}
	return nil
}

// start takes over the session's lock, so that no request comes between the response and the run.
func (s *server) start(request *dap.Request, run runner) {
	if s.busy || !s.session.Stopped() && request.Command != "configurationDone" {
		s.respond(request, nil, errors.New("the program is not stopped"))
		s.session.Unlock()
		return
	}
	var body any
	if request.Command == "continue" {
		body = dap.ContinueResponseBody{AllThreadsContinued: true}
	}
	s.respond(request, body, nil)
	s.busy, s.frames, s.containers = true, nil, nil
	s.running.Go(func() {
		defer s.session.Unlock()
		stop, err := run()
		// An editor has nothing to show between two teams.
		for err == nil && stop.Reason == debugwire.TeamEnded {
			stop, err = s.session.Continue()
		}
		s.busy = false
		s.report(stop, err)
	})
}

func (s *server) report(stop *session.Stop, err error) {
	if err != nil {
		s.event("output", dap.OutputEventBody{Category: "important", Output: err.Error() + "\n"})
		stop = &session.Stop{Reason: debugwire.Stepped, Exited: !s.session.Running(), Status: 1}
	}
	if stop.Exited {
		if stop.Signal != 0 {
			stop.Status = 128 + int(stop.Signal)
		}
		s.event("exited", dap.ExitedEventBody{ExitCode: stop.Status})
		s.event("terminated", nil)
		return
	}
	reasons := map[debugwire.Reason]string{debugwire.Hit: "breakpoint", debugwire.Stepped: "step", debugwire.Interrupted: "pause", debugwire.Faulted: "exception"}
	body := dap.StoppedEventBody{Reason: reasons[stop.Reason], Text: stop.Problem, ThreadId: s.session.Focus() + 1, AllThreadsStopped: true}
	for _, b := range stop.Breakpoints {
		body.HitBreakpointIds = append(body.HitBreakpointIds, b.Number)
	}
	s.event("stopped", body)
}
