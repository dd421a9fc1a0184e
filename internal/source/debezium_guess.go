package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"asof/internal/engine"
)

func (d *debezium) flagFor(name string) string {
	for _, other := range slices.Sorted(maps.Keys(d.Options.Encoded)) {
		if SameName(name, other) {
			return d.Options.Encoded[other]
		}
	}
	return ""
}

// signs counts the values of a field that look one way or another.
type signs struct {
	values, base64, padded, numbers, zoned int64
	// units counts those whose digits would be a time since 2001 in each unit.
	units   [3]int64
	longest int64
	example string
}

func (d *debezium) signsOf(ctx context.Context, f *field, limit int) (s signs, err error) {
	err = engine.Scan(ctx, d.session, render("debezium signs", map[string]any{"Cell": f.cell, "Rows": d.rows, "Limit": limit}),
		&s.values, &s.base64, &s.padded, &s.numbers, &s.zoned, &s.units[0], &s.units[1], &s.units[2], &s.longest, &s.example)
	return s, err
}

// unit is empty unless the values agree on one.
func (s signs) unit() string {
	for i, unit := range []string{inMillis, inMicros, inNanos} {
		if s.units[i] > 0 && s.units[i] == s.units[0]+s.units[1]+s.units[2] {
			return unit
		}
	}
	return ""
}

var (
	namedLikeTime = regexp.MustCompile(`(?i:(^|_)(at|time|ts|timestamp|datetime|date|created|updated|modified)$)|[a-z](At|Time|Date)$`)
	namedLikeDate = regexp.MustCompile(`(?i:(^|_)(date|on)$)|[a-z]Date$`)
)

// inferEncoding reads a field without a schema by the flags, by the column's type, or else as JSON has it.
func (d *debezium) inferEncoding(ctx context.Context, f *field, name string, wanted *engine.Type) (encoding, error) {
	as, kind := d.flagFor(name), engine.Other
	if wanted != nil {
		kind = wanted.Kind
	}
	isWhole, isText := f.holdsOnly("BIGINT"), f.holdsOnly("VARCHAR")
	var err error
	switch {
	case as != "":
	case isWhole && wanted != nil && (wanted.IsTime() || kind == engine.TimeOfDay), isText && wanted != nil && wanted.IsNumber():
		as, err = d.settleEncoding(ctx, f, name, *wanted)
	case wanted == nil && (isText || isWhole && (namedLikeTime.MatchString(name) || namedLikeDate.MatchString(name))):
		as, err = d.refuseToGuess(ctx, f, name)
	}
	switch typed := func(t engine.Type) (encoding, error) { return encoding{cmp.Or(as, asItIs), &t}, err }; {
	case err != nil, len(f.kinds) == 0:
		return encoding{as: asItIs}, err
	case f.holdsOnly(withItsScale):
		return encoding{as: withItsScale}, nil
	case as == inDays && isWhole:
		return typed(engine.Type{Kind: engine.Date})
	case isWhole && (as == inMillis || as == inMicros || as == inNanos):
		if kind == engine.TimeOfDay {
			return typed(engine.Type{Kind: kind, Scale: 6})
		}
		return typed(engine.TimestampType())
	case as == zoned:
		return typed(engine.Type{Kind: engine.TimestampTZ, Scale: 6})
	case as == inBase64 && kind == engine.Decimal:
		return typed(*wanted)
	case as == inBase64 && kind != engine.Binary:
		return encoding{}, fmt.Errorf("column %q is a number in base64, which cannot be read without its scale; give that, as in --type %s", name, ShellWord(name+"=decimal(18,2)"))
	case isText && kind == engine.Binary:
		return encoding{asBytes, wanted}, nil
	}
	return encoding{asItIs, f.plainType(wanted)}, nil
}

// plainType is that of a field that is not encoded, or nil if it is typed as a file's cells are.
func (f *field) plainType(wanted *engine.Type) *engine.Type {
	wants := func(kind engine.Kind) bool { return wanted != nil && wanted.Kind == kind }
	switch {
	case f.holdsOnly("VARCHAR") && (wanted == nil || wants(engine.Text)):
		return new(engine.TextType())
	case f.holdsOnly("BIGINT") && !wants(engine.Decimal):
		return new(engine.BigintType())
	case f.holdsOnly("BIGINT", "DOUBLE") && (wanted == nil || wants(engine.Float)):
		return cmp.Or(wanted, &engine.Type{Kind: engine.Float, Size: 64})
	case f.holdsOnly("BOOLEAN"):
		return &engine.Type{Kind: engine.Boolean}
	case f.holdsOnly("JSON"):
		return &engine.Type{Kind: engine.Nested}
	default:
		return nil
	}
}

// settleEncoding finds the one encoding under which a field's values can be of the column's type, and remembers it.
func (d *debezium) settleEncoding(ctx context.Context, f *field, name string, wanted engine.Type) (string, error) {
	s, err := d.signsOf(ctx, f, sampleRows)
	isSettled := s.unit() != "" || s.base64 < s.values && wanted.IsNumber() || s.longest < 9 && wanted.Kind == engine.Date
	if err == nil && !isSettled && s.values == sampleRows {
		s, err = d.signsOf(ctx, f, 0)
	}
	if err != nil || s.values == 0 {
		return asItIs, err
	}
	as, choices := s.unit(), "days, milliseconds, microseconds or nanoseconds"
	switch {
	case wanted.IsNumber() && s.base64 < s.values:
		return asItIs, nil
	case wanted.IsNumber() && s.numbers < s.values:
		as = inBase64
	case wanted.IsNumber():
		as, choices = "", "base64 or plain"
	case wanted.Kind == engine.Date && s.longest < 9:
		return inDays, nil
	case wanted.Kind == engine.TimeOfDay:
		as = ""
	}
	if as == "" {
		return "", fmt.Errorf("the events have no schema, and %q in column %q can be read in several ways; say which with --encoded %s, where HOW is %s",
			s.example, name, ShellWord(name+"=HOW"), choices)
	}
	d.Options.Encoded = maps.Collect(maps.All(d.Options.Encoded))
	d.Options.Encoded[name] = as
	d.Notes = append(d.Notes, fmt.Sprintf("column %q is read as %s; if that is wrong, undo the run and give --encoded", name, as))
	return as, nil
}

// refuseToGuess keeps a new column that looks encoded from being stored as a number or a text.
func (d *debezium) refuseToGuess(ctx context.Context, f *field, name string) (string, error) {
	s, err := d.signsOf(ctx, f, sampleRows)
	var looks, as, otherwise string
	switch isText := f.holdsOnly("VARCHAR"); {
	case err != nil || s.values == 0:
	case isText && s.zoned == s.values:
		return zoned, nil
	case isText && s.base64 == s.values && s.padded > 0:
		looks, as, otherwise = "a decimal in base64", "decimal(18,2)", "text"
	case !isText && s.unit() != "":
		looks, as, otherwise = "a time", "timestamp", "integer"
	case !isText && s.longest < 6 && namedLikeDate.MatchString(name):
		looks, as, otherwise = "a date", "date", "integer"
	}
	if looks == "" {
		return "", err
	}
	return "", fmt.Errorf("the events have no schema, and %q in column %q looks like %s; give its type as the source has it, as in --type %s, or keep it as it is with --type %s",
		s.example, name, looks, ShellWord(name+"="+as), ShellWord(name+"="+otherwise))
}
