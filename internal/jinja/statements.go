package jinja

type statement interface {
	exec(r *renderer, s *scope) error
}

type body []statement

func (b body) exec(r *renderer, s *scope) error {
	for _, next := range b {
		if err := next.exec(r, s); err != nil {
			return err
		}
	}
	return nil
}

type textStatement struct {
	site
	text string
}

func (t *textStatement) exec(r *renderer, _ *scope) error {
	r.noteOrigin(t.site, true)
	return r.fail(t.site, r.write(t.text))
}

type outputStatement struct {
	site
	value expression
}

func (o *outputStatement) exec(r *renderer, s *scope) error {
	value, err := o.value.eval(r, s)
	if err != nil {
		return err
	}
	text, err := toText(value)
	if err == nil {
		r.noteOrigin(o.site, false)
		r.output.lastValue, err = value, r.write(text)
	}
	return r.fail(o.site, err)
}

type doStatement struct{ value expression }

func (d *doStatement) exec(r *renderer, s *scope) error {
	_, err := d.value.eval(r, s)
	return err
}

type ifStatement struct {
	branches  []branch
	otherwise body
}

type branch struct {
	condition expression
	body      body
}

func (i *ifStatement) exec(r *renderer, s *scope) error {
	for _, next := range i.branches {
		condition, err := next.condition.eval(r, s)
		if err != nil {
			return err
		}
		if condition.Truth() {
			return next.body.exec(r, s)
		}
	}
	return i.otherwise.exec(r, s)
}

type setStatement struct {
	site
	target target
	value  expression
}

func (a *setStatement) exec(r *renderer, s *scope) error { return a.assign(r, s, s) }

func (a *setStatement) assign(r *renderer, from, into *scope) error {
	value, err := a.value.eval(r, from)
	if err != nil {
		return err
	}
	return r.fail(a.site, a.target.assign(into, value))
}

type withStatement struct {
	assignments []setStatement
	body        body
}

func (w *withStatement) exec(r *renderer, s *scope) error {
	inner := s.child()
	for i := range w.assignments {
		if err := w.assignments[i].assign(r, s, inner); err != nil {
			return err
		}
	}
	return w.body.exec(r, inner)
}
