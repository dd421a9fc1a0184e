package jinja

import (
	"cmp"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
)

// renderer is the state of one render.
type renderer struct {
	thread    starlark.Thread
	globals   Globals      // of the running macro
	env       *Environment // of the running filter, for those that name other filters
	lenient   bool
	stepsLeft int
	output    output
	callSite  site
	calls     []activeCall

	functionDepth int
	origins       *Origins
	// captures counts the running captures, whose output is not yet the render's.
	captures int
}

// output is one buffer for the whole render: a macro writes to its end, and takes that part away when it is done.
type output struct {
	text      []byte
	pieces    int
	lastValue starlark.Value
}

type activeCall struct {
	name     string
	calledAt site
}

const rendererKey = "jinja.renderer"

func newRenderer(ctx Context) *renderer {
	r := &renderer{globals: ctx.Globals, lenient: ctx.Lenient, origins: ctx.Origins, stepsLeft: cmp.Or(ctx.MaxSteps, defaultMaxSteps)}
	r.thread.SetLocal(rendererKey, r)
	return r
}

// rendererOf finds the render on a thread. A thread that the host made itself gets an empty one.
func rendererOf(thread *starlark.Thread) *renderer {
	if r, ok := thread.Local(rendererKey).(*renderer); ok {
		return r
	}
	return newRenderer(Context{})
}

func (r *renderer) write(text string) error {
	if len(r.output.text)+len(text) > maxTextBytes {
		return errTextTooLong
	}
	r.output.text = append(r.output.text, text...)
	r.output.pieces++
	return r.spend(len(text) / bytesPerStep)
}

// capture returns what run writes, instead of leaving it in the output.
func (r *renderer) capture(run func() error) (starlark.Value, error) {
	before := r.output
	r.captures++
	err := run()
	r.captures--
	captured := r.output.text[len(before.text):]
	before.text = r.output.text[:len(before.text)]
	r.output = before
	if err != nil {
		return nil, err
	}
	return starlark.String(captured), nil
}

// captureCall is capture as one link of the call chain.
func (r *renderer) captureCall(name string, run func() error) (starlark.Value, error) {
	if len(r.calls) >= maxCallDepth {
		return nil, errCallsTooDeep
	}
	calledAt := r.callSite
	r.calls = append(r.calls, activeCall{name, calledAt})
	result, err := r.capture(run)
	r.calls, r.callSite = r.calls[:len(r.calls)-1], calledAt
	return result, err
}

// fail gives an error its position and call chain, unless it has them or is only a return on its way out.
func (r *renderer) fail(at site, err error) error {
	if _, located := err.(*Error); located || err == nil { //nolint:errorlint // one that only wraps an Error needs its own position
		return err
	}
	if _, ok := asReturn(err); ok {
		return err
	}
	failure := &Error{Position: at.position(), Err: err}
	for _, call := range slices.Backward(r.calls) {
		failure.Calls = append(failure.Calls, Frame{call.name, call.calledAt.position()})
	}
	return failure
}

// computed finishes an operation that may have built a value.
func (r *renderer) computed(at site, result starlark.Value, err error) (starlark.Value, error) {
	if err == nil {
		err = r.account(result)
	}
	if err != nil {
		return nil, r.fail(at, err)
	}
	return result, nil
}

// catchPanic keeps a fault in one template's host functions from ending the other renders of the process.
func (r *renderer) catchPanic(err *error) {
	if failure := recover(); failure != nil {
		*err = r.fail(r.callSite, fmt.Errorf("%w: %v", errInternal, failure))
	}
}
