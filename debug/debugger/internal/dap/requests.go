package dap

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/google/go-dap"

	"github.com/offcc/offcc/debug/debugger/internal/session"
)

// maxChildren bounds the elements of one answer, for a client that doesn't ask page by page.
const maxChildren = 1000

type frame = *session.Frame

// A container is a scope's variables, or a value that has children.
type container struct {
	frame     frame
	variables []session.Named
	value     *session.Value
}

// answer serves the requests that don't run the program, and gives the response's body.
func (s *server) answer(request dap.Message, command string) (any, error) {
	switch r := request.(type) {
	case *dap.SetBreakpointsRequest:
		var wanted []dap.FunctionBreakpoint
		for _, b := range r.Arguments.Breakpoints {
			wanted = append(wanted, dap.FunctionBreakpoint{Name: fmt.Sprint(r.Arguments.Source.Path, ":", b.Line+1-s.firstLine), Condition: b.Condition})
		}
		return s.replaceBreakpoints(r.Arguments.Source.Path, wanted), nil
	case *dap.SetFunctionBreakpointsRequest:
		return s.replaceBreakpoints("", r.Arguments.Breakpoints), nil
	case *dap.SetExceptionBreakpointsRequest:
		// Every fault stops the program.
		return nil, nil
	case *dap.PauseRequest:
		s.session.Interrupt()
		return nil, nil
	case *dap.TerminateRequest:
		if s.session.Abort(); !s.busy {
			s.session.Kill()
			s.event("terminated", nil)
		}
		return nil, nil
	case *dap.ThreadsRequest:
		return s.threads()
	case *dap.StackTraceRequest:
		return s.stackTrace(r.Arguments)
	case *dap.ScopesRequest:
		return s.scopes(r.Arguments.FrameId)
	case *dap.VariablesRequest:
		return s.variables(r.Arguments)
	case *dap.SetVariableRequest:
		return s.setVariable(r.Arguments)
	case *dap.EvaluateRequest:
		return s.evaluate(r.Arguments)
	}
	return nil, fmt.Errorf("the request %q is not supported", command)
}

func (s *server) replaceBreakpoints(key string, wanted []dap.FunctionBreakpoint) dap.SetBreakpointsResponseBody {
	old := s.breakpoints[key]
	s.breakpoints[key] = nil
	body := dap.SetBreakpointsResponseBody{Breakpoints: []dap.Breakpoint{}}
	for _, w := range wanted {
		b, err := s.session.Break(w.Name, w.Condition)
		if err != nil {
			body.Breakpoints = append(body.Breakpoints, dap.Breakpoint{Message: err.Error()})
			continue
		}
		s.breakpoints[key] = append(s.breakpoints[key], b)
		set := dap.Breakpoint{Id: b.Number, Verified: b.Sites > 0, Message: "no device code is here"}
		if set.Verified {
			set.Line, set.Message = max(b.Line-1+s.firstLine, 0), ""
		}
		body.Breakpoints = append(body.Breakpoints, set)
	}
	// Removing the old ones last leaves a running program no gap.
	for _, b := range old {
		s.session.Delete(b)
	}
	return body
}

func (s *server) threads() (any, error) {
	if !s.session.Stopped() {
		// A client needs some thread to pause.
		return dap.ThreadsResponseBody{Threads: []dap.Thread{{Id: 1, Name: path.Base(s.session.Program)}}}, nil
	}
	threads, err := s.session.Threads()
	team, _ := s.session.Team()
	body := dap.ThreadsResponseBody{Threads: []dap.Thread{}}
	for _, t := range threads {
		body.Threads = append(body.Threads, dap.Thread{Id: t.Number + 1, Name: fmt.Sprintf("team %d, thread %s", team, s.session.ThreadName(t.Number))})
	}
	return body, err
}

func (s *server) stackTrace(args dap.StackTraceArguments) (any, error) {
	frames, err := s.session.Frames(args.ThreadId - 1)
	body := dap.StackTraceResponseBody{StackFrames: []dap.StackFrame{}, TotalFrames: len(frames)}
	for _, f := range frames[min(max(args.StartFrame, 0), len(frames)):] {
		if args.Levels > 0 && len(body.StackFrames) == args.Levels {
			break
		}
		s.frames = append(s.frames, f)
		described := dap.StackFrame{Id: len(s.frames), Name: f.Name}
		if f.Line != 0 {
			described.Source, described.Line, described.Column = &dap.Source{Name: path.Base(f.File), Path: f.File}, f.Line-1+s.firstLine, 1
		}
		body.StackFrames = append(body.StackFrames, described)
	}
	return body, err
}

var errStale = errors.New("that is not known at this stop")

func (s *server) reference(c container) int {
	s.containers = append(s.containers, c)
	return len(s.containers)
}

func (s *server) scopes(id int) (any, error) {
	if id < 1 || id > len(s.frames) {
		return nil, errStale
	}
	f := s.frames[id-1]
	return dap.ScopesResponseBody{Scopes: []dap.Scope{
		{Name: "Locals", PresentationHint: "locals", VariablesReference: s.reference(container{frame: f, variables: slices.Concat(f.Variables(true), f.Variables(false))})},
		{Name: "Globals", VariablesReference: s.reference(container{frame: f, variables: f.Globals()})},
	}}, nil
}

func (s *server) describe(f frame, v session.Named) dap.Variable {
	described := dap.Variable{Name: v.Name, Value: v.String(), Type: v.TypeName()}
	if _, total := v.Children(0, 0); total > 0 {
		if described.VariablesReference = s.reference(container{frame: f, value: v.Value}); v.IsArray() {
			described.IndexedVariables = total
		}
	}
	return described
}

func (s *server) children(id, start, count int) (frame, []session.Named, error) {
	if id < 1 || id > len(s.containers) {
		return nil, nil, errStale
	}
	c := s.containers[id-1]
	if c.value != nil {
		c.variables, _ = c.value.Children(start, min(cmp.Or(count, maxChildren), maxChildren))
	}
	return c.frame, c.variables, nil
}

func (s *server) variables(args dap.VariablesArguments) (any, error) {
	f, children, err := s.children(args.VariablesReference, args.Start, args.Count)
	if err != nil {
		return nil, err
	}
	body := dap.VariablesResponseBody{Variables: []dap.Variable{}}
	if v := s.containers[args.VariablesReference-1].value; v != nil && args.Filter == "named" && v.IsArray() {
		return body, nil
	}
	for _, child := range children {
		body.Variables = append(body.Variables, s.describe(f, child))
	}
	return body, nil
}

func (s *server) setVariable(args dap.SetVariableArguments) (any, error) {
	// An element's name is its index, which may be far into the array. Other names leave it 0.
	var index int
	_, _ = fmt.Sscanf(args.Name, "[%d]", &index)
	f, children, err := s.children(args.VariablesReference, index-maxChildren/2, 0)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(children, func(child session.Named) bool { return child.Name == args.Name })
	if i < 0 {
		return nil, errStale
	}
	value, err := s.session.Evaluate(args.Value, f)
	if err == nil {
		err = children[i].Assign(value)
	}
	return dap.SetVariableResponseBody{Value: children[i].String()}, err
}

func (s *server) evaluate(args dap.EvaluateArguments) (any, error) {
	var f frame
	if args.FrameId >= 1 && args.FrameId <= len(s.frames) {
		f = s.frames[args.FrameId-1]
	} else if frames, err := s.session.Frames(s.session.Focus()); err == nil {
		f = frames[0]
	}
	value, err := s.session.Evaluate(args.Expression, f)
	if err != nil {
		return nil, err
	}
	text, err := value.Format(0)
	v := s.describe(f, session.Named{Value: value})
	return dap.EvaluateResponseBody{Result: text, Type: v.Type, VariablesReference: v.VariablesReference, IndexedVariables: v.IndexedVariables}, err
}
