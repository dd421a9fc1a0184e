package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"asof/internal/engine"
)

// A decimal of up to this many digits is held in 64 bits, which is fast.
const quickDigits = 18

// convention is one of the two things that a spelling can leave in doubt.
type convention struct {
	choices [2]string
	flag    string
	// reading words the doubt about a value.
	reading string
}

var (
	decimalMark = convention{[2]string{point, comma}, "--decimal", "may have a decimal mark or a thousands mark"}
	dateOrder   = convention{[2]string{dayFirst, monthFirst}, "--dates", "may have its day or its month first"}
)

// shownIn returns the choice that a set of proofs agrees on, if there is one.
func (v convention) shownIn(proofs map[string]bool) string {
	switch first, second := proofs[v.choices[0]], proofs[v.choices[1]]; {
	case first == second:
		return ""
	case first:
		return v.choices[0]
	default:
		return v.choices[1]
	}
}

func (c *typedColumn) proofs() map[string]bool {
	proofs := map[string]bool{}
	for _, f := range c.findings {
		proofs[f.shows] = true
	}
	return proofs
}

// shownBy gathers what the file's columns of numbers and dates prove.
func shownBy(columns []*typedColumn) map[string]bool {
	shown := map[string]bool{}
	for _, c := range columns {
		if c.has(func(f finding) bool { return f.index < 0 }) {
			continue
		}
		for _, f := range c.findings {
			shown[f.shows] = shown[f.shows] || !f.weak || c.target != nil
		}
	}
	return shown
}

func isNumber(f finding) bool { return f.number }
func isTime(f finding) bool   { return f.formats != nil }

// settle gives a surveyed column its type and the SQL that reads it.
func (e *Extract) settle(ctx context.Context, c *typedColumn, shown map[string]bool) error {
	kind := c.inferKind(shown[comma] || e.usualMark != point || e.how.Merged().Decimal == comma)
	switch {
	case len(c.findings) == 0:
		c.empty = c.target == nil
		c.value = e.cast("null", *cmp.Or(c.target, c.stored, new(engine.TextType())))
	case c.target != nil && c.target.IsNumber(), c.target == nil && kind == engine.Decimal:
		return e.settleNumbers(ctx, c, shown)
	case c.target != nil, kind == engine.Timestamp:
		return e.settleTimes(ctx, c, shown)
	case kind == engine.Boolean:
		c.value = e.cast(e.text(c.column), engine.Type{Kind: engine.Boolean})
	default:
		c.value = e.text(c.column)
	}
	return nil
}

// inferKind is Decimal for all numbers and Timestamp for all dates. Any doubt makes it Text, which loses nothing.
func (c *typedColumn) inferKind(pointsMayGroup bool) engine.Kind {
	proofs := c.proofs()
	all := func(test func(finding) bool) bool {
		return !c.has(func(f finding) bool {
			return !test(f) || f.floatOnly || f.weak && (f.shows != comma || !pointsMayGroup)
		})
	}
	switch {
	case all(isNumber) && (!proofs[point] || !proofs[comma]):
		return engine.Decimal
	case all(func(f finding) bool { return isTime(f) && !isNumber(f) }) && (!proofs[dayFirst] || !proofs[monthFirst]):
		return engine.Timestamp
	case all(func(f finding) bool { return f.boolean }):
		return engine.Boolean
	default:
		return engine.Text
	}
}

// markOf settles a column's decimal mark, or is empty if nothing does. The column's own
// cells come first, and then this call's flag. A wrong guess is off by a thousand, so
// weaker signs count only if the separator does not speak against them.
func (e *Extract) markOf(c *typedColumn, shown map[string]bool) string {
	if sure := cmp.Or(decimalMark.shownIn(c.proofs()), e.how.Given.Decimal); sure != "" {
		return sure
	}
	hasPoints := c.has(func(f finding) bool { return f.doubt == point })
	hasCommas := c.has(func(f finding) bool { return f.doubt == comma })
	if !e.marksVary && !hasCommas {
		return point
	}
	others, remembered := decimalMark.shownIn(shown), e.how.Remembered.Decimal
	switch sign := cmp.Or(others, remembered); {
	case sign == "" && e.usualMark == point && !hasCommas:
		return point
	case sign == e.usualMark, others == remembered, sign == point && !hasCommas:
		return sign
	case remembered == comma && others == "" && (!hasPoints || !e.commaSeparates):
		return comma
	default:
		return ""
	}
}

// orderOf settles a column's order of day and month, or is empty if nothing does.
func (e *Extract) orderOf(c *typedColumn, shown map[string]bool) string {
	return cmp.Or(dateOrder.shownIn(c.proofs()), e.how.Given.Dates, dateOrder.shownIn(shown), e.how.Remembered.Dates)
}

func (e *Extract) settleNumbers(ctx context.Context, c *typedColumn, shown map[string]bool) error {
	isFloat := c.target != nil && c.target.Kind == engine.Float
	mark := e.markOf(c, shown)
	fits := func(f finding) bool { return f.number && (isFloat || !f.floatOnly) }
	if err := e.refuseUnsettled(ctx, c, fits, decimalMark, mark); err != nil {
		return err
	}
	if isFloat && c.target.Size < 64 {
		number := c.number("v", mark)
		rounds := fmt.Sprintf("cast(%s as double) not in (try_cast(%[1]s as float), cast(cast(try_cast(%[1]s as float) as varchar) as double))", number)
		if err := e.refuseFirst(ctx, c, rounds, "has more digits than its 32-bit type; widen the column (--type "+ShellWord(c.name+"=float")+")"); err != nil {
			return err
		}
	}
	t, ok := c.numberType(mark)
	switch {
	case ok:
		c.value = e.cast(c.number(e.text(c.column), mark), t)
	case c.target == nil:
		c.value = e.text(c.column)
	default:
		longest := slices.MaxFunc(c.findings, func(a, b finding) int { return a.whole + a.needed - b.whole - b.needed })
		digits := "(strlen(v) >= " + fmt.Sprint(max(longest.whole, longest.needed)) + " or contains(lower(v), 'e'))"
		return e.refuseFirst(ctx, c, digits+" and "+e.hasShape(c, func(f finding) bool { return f.index == longest.index }), e.misfit(c))
	}
	return nil
}

func (c *typedColumn) number(text, mark string) string {
	if c.has(func(f finding) bool { return !f.bare }) {
		return asNumber(text, cmp.Or(mark, point))
	}
	return text
}

// numberType returns the type that holds the column's numbers exactly, and its target's too.
func (c *typedColumn) numberType(mark string) (engine.Type, bool) {
	var all finding
	for _, f := range c.findings {
		if f.doubt != "" && f.doubt != mark { // three more whole digits, and no fraction
			f.whole, f.written, f.needed = f.whole+3, 0, 0
		}
		all.whole, all.written, all.needed = max(all.whole, f.whole), max(all.written, f.written), max(all.needed, f.needed)
		all.beyondBigint = all.beyondBigint || f.beyondBigint
	}
	scale := all.written
	if all.whole+scale > engine.MaxDigits || c.target != nil && all.needed <= c.target.Scale || all.needed == 0 && scale == 1 {
		scale = all.needed // 12.0 is how some programs write 12, but 12.00 is money
	}
	t := engine.Type{Kind: engine.Decimal, Size: max(1, all.whole+scale), Scale: scale}
	switch {
	case c.target == nil && scale == 0:
		return engine.BigintType(), !all.beyondBigint // a longer whole number is an id
	case c.target == nil:
		t.Size = max(t.Size, quickDigits)
		return t, t.Size <= engine.MaxDigits && !c.isKey
	case c.target.Kind == engine.Float:
		return *c.target, true
	case c.target.Kind == engine.Integer && scale == 0 && !all.beyondBigint:
		if all.whole < c.target.WholeDigits() && !c.target.Unsigned {
			return *c.target, true
		}
		t = engine.BigintType()
	}
	common, ok := engine.Common(*c.target, t)
	return common, ok && (t.Kind == engine.Integer || t.Size <= engine.MaxDigits)
}

func (e *Extract) settleTimes(ctx context.Context, c *typedColumn, shown map[string]bool) error {
	order := e.orderOf(c, shown)
	// Text is read to the microsecond, which would cut a column of nanoseconds short.
	fits := func(f finding) bool { return isTime(f) && (!f.weak || c.target.Scale <= 6) }
	if err := e.refuseUnsettled(ctx, c, fits, dateOrder, order); err != nil {
		return err
	}
	t := engine.Type{Kind: engine.Date}
	switch {
	case c.target != nil && c.target.Kind != engine.Date && c.target.Scale >= 6:
		t = *c.target
	case c.has(func(f finding) bool { return f.needsClock || f.hasClock && c.stored == nil }):
		t = engine.TimestampType()
	}
	c.value = e.cast(c.moment(e.text(c.column), order), t)
	return nil
}

func (c *typedColumn) moment(text, order string) string {
	formats := slices.Clone(orderFormats[cmp.Or(order, dayFirst)])
	for _, f := range c.findings {
		if f.shows == "" && f.doubt == "" && !slices.Equal(f.formats, orderFormats[dayFirst]) {
			formats = append(formats, f.formats...)
		}
	}
	return asTime(text, !c.has(func(f finding) bool { return !f.bare }), formats)
}

// asStored reads a column that becomes text as the type that it had, where a cell allows that.
func (e *Extract) asStored(c *typedColumn, shown map[string]bool) string {
	stored, read := *c.stored, "v"
	fits := "true"
	switch {
	case stored.IsNumber():
		read = c.number("v", e.markOf(c, shown))
		fits = e.hasShape(c, isNumber)
		if stored.Kind != engine.Float {
			fits += " and try_cast(" + read + " as double) = try_cast(try_" + e.cast(read, stored) + " as double)"
		}
	case stored.IsTime():
		read = c.moment("v", e.orderOf(c, shown))
		fits = e.hasShape(c, isTime) + " and " + read + " = try_" + e.cast(read, stored)
	}
	return "list_transform([" + e.session.Quote(c.name) + "], lambda v: case when " + fits + " then try_" + e.cast(read, stored) + " end)[1]"
}
