package jinja

import "go.starlark.net/starlark"

// The limits keep a faulty template from exhausting the stack, the memory or the user's patience.
const (
	maxSyntaxDepth  = 500
	maxCallDepth    = 250
	maxValueDepth   = 200
	maxTextBytes    = 64 << 20
	maxItems        = 1 << 22
	maxRangeLength  = 100_000 // as in Jinja's sandbox
	maxIntegerBits  = 1 << 16
	defaultMaxSteps = 20_000_000
	bytesPerStep    = 256
	itemsPerStep    = 8

	functionsPerCall = 4 // host functions may stand between one macro and the next
)

const (
	errCallsTooDeep    fixedError = "calls are nested more than 250 deep; does a macro call itself without end?"
	errValueTooDeep    fixedError = "a value is nested more than 200 deep, or contains itself"
	errTextTooLong     fixedError = "text is longer than the limit of 64 MiB"
	errTooManyItems    fixedError = "a value has more than the limit of 4,194,304 items"
	errIntegerTooLarge fixedError = "an integer is larger than the limit of 65,536 bits"
	errTooManySteps    fixedError = "the template takes too many steps; does a loop run without end?"
)

func (r *renderer) spend(steps int) error {
	if r.stepsLeft -= steps; r.stepsLeft < 0 {
		return errTooManySteps
	}
	return nil
}

// enterFunction bounds recursion that passes through no macro, such as a sort whose key is that same sort.
func (r *renderer) enterFunction() error {
	if r.functionDepth++; r.functionDepth > functionsPerCall*maxCallDepth {
		return errCallsTooDeep
	}
	return r.spend(1)
}

func (r *renderer) leaveFunction() { r.functionDepth-- }

// account charges for a computed value by its size, so that a loop over large values ends as surely as a long one.
func (r *renderer) account(v starlark.Value) error {
	items := 0
	switch v := v.(type) {
	case starlark.String:
		if len(v) > maxTextBytes {
			return errTextTooLong
		}
		return r.spend(1 + len(v)/bytesPerStep)
	case *iterator:
		items = len(v.rest)
	case starlark.Sequence:
		items = v.Len()
	}
	if items > maxItems {
		return errTooManyItems
	}
	return r.spend(1 + items/itemsPerStep)
}

// walk bounds a visit of a nested value, which may contain itself or share its parts exponentially often.
type walk struct{ depth, visited int }

func (w *walk) enter() error {
	w.depth++
	w.visited++
	switch {
	case w.depth > maxValueDepth:
		return errValueTooDeep
	case w.visited > maxItems:
		return errTooManyItems
	}
	return nil
}

func (w *walk) leave() { w.depth-- }

// fitsText tells whether count pieces of the given size stay within the limit, without overflow.
func fitsText(size, count int) bool { return size <= 0 || count <= maxTextBytes/size }
