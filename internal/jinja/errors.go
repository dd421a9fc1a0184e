package jinja

import (
	"fmt"
	"strings"
)

// Error is a failure to parse or render. It wraps the cause, so errors.As finds a host's own error.
type Error struct {
	Position Position
	Err      error
	Calls    []Frame // the macros that were running, innermost first
}

// Frame is one running macro.
type Frame struct {
	Macro    string
	CalledAt Position
}

const maxFramesShown = 10

func (e *Error) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %v", e.Position, e.Err)
	for i, frame := range e.Calls {
		switch {
		case i < maxFramesShown-1 || i == len(e.Calls)-1:
			fmt.Fprintf(&text, "\n  in %s, called at %s", frame.Macro, frame.CalledAt)
		case i == maxFramesShown-1:
			fmt.Fprintf(&text, "\n  ... %d more", len(e.Calls)-maxFramesShown)
		}
	}
	return text.String()
}

func (e *Error) Unwrap() error { return e.Err }

// fixedError is an error that can be a constant.
type fixedError string

func (e fixedError) Error() string { return string(e) }

const (
	errReturnOutsideMacro fixedError = "return is only valid inside a macro"
	errInternal           fixedError = "internal error"
	errDivisionByZero     fixedError = "division by zero"
)

// syntaxError unwinds the lexer and parser to catchSyntaxError, which spares every rule an error result.
type syntaxError struct{ err *Error }

func (s site) reject(format string, args ...any) {
	panic(syntaxError{&Error{Position: s.position(), Err: fmt.Errorf(format, args...)}})
}

func catchSyntaxError(err *error) {
	switch failure := recover().(type) {
	case nil:
	case syntaxError:
		*err = failure.err
	default:
		panic(failure)
	}
}
