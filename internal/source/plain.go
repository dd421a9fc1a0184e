package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"asof/internal/engine"
)

// Plain reads the extract on the guess that every cell has the plainest spelling of its
// column's type, which spares a pass over the file. If the guess is wrong, the query
// fails with an error that IsNotPlain knows. Plain returns nil if there is no guess to make.
func (e *Extract) Plain(ctx context.Context, wanted map[string]Wanted) *Typed {
	columns := e.prepare(e.withGuesses(ctx, wanted))
	for _, c := range columns {
		if c.becomesText() || c.value == "" && (c.stored == nil || c.native != nil && c.target != nil) {
			return nil
		}
		if c.value != "" {
			continue
		}
		cell, t, spelling := e.withNulls(c.cell), c.stored, ""
		if c.native != nil {
			cell = e.cast(c.cell, engine.TextType())
		}
		if c.empty = c.target == nil; !c.empty {
			t, spelling = c.target, e.plainSpelling(*c.target)
		}
		c.value = render("plain", map[string]any{
			"Cell": cell, "Type": e.session.TypeName(*t), "Spelling": spelling, "Scale": cmp.Or(t.Scale, engine.MaxDigits),
		})
	}
	return e.typed(columns)
}

// withGuesses gives the new columns of a large file the types of its first rows.
// If all other rows are plain under those, the whole file would give the same.
func (e *Extract) withGuesses(ctx context.Context, wanted map[string]Wanted) map[string]Wanted {
	isNew := func(c column) bool { return c.native == nil && wanted[c.name].Stored == nil }
	if !slices.ContainsFunc(e.columns, isNew) || !e.isLarge() {
		return wanted
	}
	sample := *e
	sample.rows, sample.isSample = fmt.Sprintf("select * from (%s) limit %d", e.rows, sampleRows), true
	typed, err := sample.Surveyed(ctx, wanted)
	var columns []engine.Column
	if err == nil {
		columns, err = e.session.Describe(ctx, typed.Query)
	}
	if err != nil {
		return wanted // the survey of the whole file will settle it, or say what is wrong
	}
	guesses := maps.Clone(wanted)
	for _, c := range columns {
		switch {
		case wanted[c.Name].Stored != nil:
		case slices.Contains(typed.Empty, c.Name):
			guesses[c.Name] = Wanted{Stored: &c.Type}
		default:
			guesses[c.Name] = Wanted{Stored: &c.Type, Type: &c.Type}
		}
	}
	return guesses
}

// plainSpelling names a branch of the template "plain", or none for a type that always needs a survey.
func (e *Extract) plainSpelling(t engine.Type) string {
	if t.Kind == engine.Float && t.Size < 64 {
		return ""
	}
	hasFraction := t.Kind == engine.Float || t.Kind == engine.Decimal && t.Scale > 0
	// Only three digits after a point can be thousands.
	pointIsSure := e.how.Merged().Decimal != comma && e.usualMark == point || t.Kind == engine.Decimal && t.Scale < 3
	switch {
	case t.Kind == engine.Boolean:
		return "boolean"
	case t.Kind == engine.Date:
		return "date"
	case t.IsTime() && t.Scale >= 6:
		return "timestamp"
	case hasFraction && pointIsSure:
		return "fraction"
	case t.IsNumber():
		return "whole"
	default:
		return ""
	}
}

// IsNotPlain reports that a query from Plain met a cell that needs Surveyed.
func IsNotPlain(err error) bool {
	failure, ok := errors.AsType[*engine.Error](err)
	return ok && strings.Contains(failure.Message, "asof: not plain")
}
