package jinja

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"
)

// loopSignal is a break or continue, both as a statement and as the error that carries it to its loop.
type loopSignal string

const (
	signalBreak    loopSignal = "break"
	signalContinue loopSignal = "continue"
)

func (l loopSignal) Error() string                { return string(l) }
func (l loopSignal) exec(*renderer, *scope) error { return l }

type forStatement struct {
	site
	target    target
	items     expression
	condition expression // may be nil
	recursive bool
	body      body
	otherwise body
}

func (f *forStatement) exec(r *renderer, s *scope) error {
	items, err := f.items.eval(r, s)
	if err != nil {
		return err
	}
	return f.run(r, s, items, 0)
}

func (f *forStatement) run(r *renderer, outer *scope, items starlark.Value, depth int) error {
	state := &loop{statement: f, renderer: r, outer: outer, depth: depth, index: -1}
	if list, ok := items.(*starlark.List); ok {
		state.source = list // not a copy: as in Python, the loop sees what its body appends
	} else {
		snapshot, err := Items(items)
		if err != nil {
			return r.fail(f.site, err)
		}
		state.source = starlark.Tuple(snapshot)
	}
	inner := outer.child()
	for {
		switch more, err := state.advance(); {
		case err != nil:
			return r.fail(f.site, err)
		case !more && state.index < 0:
			return f.otherwise.exec(r, inner)
		case !more:
			return nil
		}
		inner.variables = inner.variables[:0] // what one turn sets, the next does not see
		inner.set("loop", state)
		if err := f.target.assign(inner, state.current); err != nil {
			return r.fail(f.site, err)
		}
		switch err := f.body.exec(r, inner); {
		case err == nil, errors.Is(err, signalContinue):
		case errors.Is(err, signalBreak):
			return nil
		default:
			return err
		}
	}
}

// loop is the "loop" variable. It tests an item against the loop's condition as late as it can,
// because the condition may depend on what the body has done.
type loop struct {
	Opaque
	statement         *forStatement
	renderer          *renderer
	outer             *scope
	source            starlark.Indexable
	cursor            int              // the next item of source to look at
	ahead             []starlark.Value // accepted, but not reached yet
	previous, current starlark.Value
	index, depth      int
	lastChanged       starlark.Value
	inCondition       bool
}

func (l *loop) advance() (bool, error) {
	if err := l.lookAhead(1); err != nil || len(l.ahead) == 0 {
		return false, err
	}
	l.previous, l.current = l.current, l.ahead[0]
	if len(l.ahead) == 1 {
		l.ahead = l.ahead[:0]
	} else {
		l.ahead = l.ahead[1:]
	}
	l.index++
	return true, nil
}

func (l *loop) lookAhead(count int) error {
	for len(l.ahead) < count && l.cursor < l.source.Len() {
		item := l.source.Index(l.cursor)
		l.cursor++
		accepted, err := l.accepts(item)
		if err != nil {
			return err
		}
		if accepted {
			l.ahead = append(l.ahead, item)
		}
	}
	return nil
}

func (l *loop) accepts(item starlark.Value) (bool, error) {
	if err := l.renderer.spend(1); err != nil || l.statement.condition == nil {
		return true, err
	}
	if l.inCondition {
		return false, errors.New("a loop's condition cannot look ahead in that same loop")
	}
	l.inCondition = true
	defer func() { l.inCondition = false }()
	trial := l.outer.child()
	if err := l.statement.target.assign(trial, item); err != nil {
		return false, err
	}
	verdict, err := l.statement.condition.eval(l.renderer, trial)
	return err == nil && bool(verdict.Truth()), err
}

func (l *loop) remaining() (int, error) {
	if l.statement.condition == nil {
		return len(l.ahead) + max(0, l.source.Len()-l.cursor), nil
	}
	err := l.lookAhead(maxItems)
	return len(l.ahead), err
}

func (l *loop) Name() string   { return "loop" }
func (l *loop) Type() string   { return "LoopContext" }
func (l *loop) String() string { return fmt.Sprintf("<LoopContext %d>", l.index+1) }

func (l *loop) Attr(name string) (starlark.Value, error) {
	switch name {
	case "index":
		return starlark.MakeInt(l.index + 1), nil
	case "index0":
		return starlark.MakeInt(l.index), nil
	case "depth":
		return starlark.MakeInt(l.depth + 1), nil
	case "depth0":
		return starlark.MakeInt(l.depth), nil
	case "first":
		return starlark.Bool(l.index == 0), nil
	case "last":
		err := l.lookAhead(1)
		return starlark.Bool(len(l.ahead) == 0), err
	case "length":
		remaining, err := l.remaining()
		return starlark.MakeInt(l.index + 1 + remaining), err
	case "revindex":
		remaining, err := l.remaining()
		return starlark.MakeInt(remaining + 1), err
	case "revindex0":
		remaining, err := l.remaining()
		return starlark.MakeInt(remaining), err
	case "previtem":
		return l.previous, nil
	case "nextitem":
		if err := l.lookAhead(1); err != nil || len(l.ahead) == 0 {
			return nil, err
		}
		return l.ahead[0], nil
	case "cycle":
		return NewFunction(name, l.cycle), nil
	case "changed":
		return NewFunction(name, l.changed), nil
	}
	return nil, nil
}

func (l *loop) cycle(call Call) (starlark.Value, error) {
	if len(call.Args) == 0 {
		return nil, errors.New("loop.cycle needs at least one value")
	}
	return call.Args[l.index%len(call.Args)], nil
}

func (l *loop) changed(call Call) (starlark.Value, error) {
	last := l.lastChanged
	if l.lastChanged = call.Args; last == nil {
		return starlark.True, nil
	}
	same, err := Equal(last, call.Args)
	return starlark.Bool(!same), err
}

func (l *loop) CallInternal(_ *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if !l.statement.recursive {
		return nil, errors.New("only a loop marked 'recursive' can be called")
	}
	var items starlark.Value
	if err := starlark.UnpackArgs("loop", args, kwargs, "iterable", &items); err != nil {
		return nil, err
	}
	return l.renderer.captureCall("loop", func() error { return l.statement.run(l.renderer, l.outer, items, l.depth+1) })
}
