package engine

import "errors"

// Error is a failure that the engine reported.
type Error struct {
	// Message is the first line of the engine's words.
	Message string
	// Detail is the rest, which often quotes the statement.
	Detail string
	// Code is the SQLSTATE, if the engine has those.
	Code string
}

func (e *Error) Error() string { return e.Message }

// Detail returns what the engine said beyond err's message. It is worth showing
// only when the user wrote the statement.
func Detail(err error) string {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Detail
	}
	return ""
}
