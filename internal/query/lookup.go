package query

import (
	"context"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/source"
)

// Lookup says how facts find their version in one history.
type Lookup struct {
	History *History
	// On has the facts' key, each part as COLUMN or COLUMN=KEY. Empty means the names of the history's key.
	On   []string
	Time string
	// NoStretch leaves unmatched the facts that are older than their key's first version.
	NoStretch bool
}

// lookup is a Lookup, made sure of against both sides.
type lookup struct {
	Lookup
	// on has the facts' side of each part of the history's key.
	on []string
	// key and time are as the facts have them, and compared and onClock as the join needs them.
	key      []history.Term
	time     history.Term
	compared []string
	onClock  string
	stored   []string
}

// pair lines the parts of On up with the history's key.
func (l Lookup) pair(ctx context.Context) (*lookup, error) {
	h, paired := *l.History, &lookup{Lookup: l}
	paired.History = &h // its key may change, and the same history may be joined twice
	var sides []string
	isExplicit := false
	for _, part := range h.scope().split(l.On) {
		side := part
		if left, right, found := strings.Cut(part, "="); found && h.scope().has(strings.TrimSpace(right)) && !h.scope().has(part) {
			part, side, isExplicit = strings.TrimSpace(left), strings.TrimSpace(right), true
		}
		paired.on, sides = append(paired.on, part), append(sides, side)
	}
	switch {
	case len(sides) == 0 && len(h.keys) == 0:
		return nil, wrongCallf("asof has not recorded %s and does not know its key; name it with --on", h.table.Relation)
	case len(sides) == 0:
		paired.on = h.Key()
	case len(h.keys) == 0 || isExplicit:
		return paired, h.useKey(ctx, sides)
	case len(sides) != len(h.keys):
		return nil, wrongCallf("the key of %s is %s; give --on a column of the facts for each part", h.table.Relation, texts(h.keys))
	default:
		paired.on = inOrderOf(h.keys, sides)
	}
	return paired, nil
}

// inOrderOf puts each name that a part of the key has too in that part's place. The others keep their order.
func inOrderOf(key []history.Term, names []string) []string {
	ordered := make([]string, len(key))
	for i, part := range key {
		if at := slices.IndexFunc(names, func(name string) bool { return source.SameName(name, part.Text) }); at >= 0 {
			ordered[i] = names[at]
			names = slices.Delete(names, at, at+1)
		}
	}
	for i := range ordered {
		if ordered[i] == "" {
			ordered[i], names = names[0], names[1:]
		}
	}
	return ordered
}

// withFacts opens the facts, and lends them with the lookups made sure of.
func withFacts(ctx context.Context, facts Facts, given []Lookup, measures []string, use func(*openFacts, []*lookup) error) (err error) {
	lookups, used := make([]*lookup, len(given)), uses{keys: map[string]*engine.Type{}, measures: measures}
	for i := range given {
		if lookups[i], err = given[i].pair(ctx); err != nil {
			return err
		}
		lookups[i].note(&used)
	}
	opened, err := facts.open(ctx, given[0].History.session, used)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := opened.close(ctx); err == nil {
			err = closeErr
		}
	}()
	for _, l := range lookups {
		if err := l.resolve(ctx, opened); err != nil {
			return err
		}
	}
	err = use(opened, lookups)
	if isOverlapGuard(err) { // it names one key, in the engine's words
		for _, l := range lookups {
			if overlaps := l.History.refuseOverlaps(ctx); overlaps != nil {
				return overlaps
			}
		}
	}
	return err
}

func (l *lookup) note(used *uses) {
	for i, name := range l.on {
		used.keys[name] = nil
		if t := l.History.keys[i].Type; t.Kind == engine.Text || t.Kind == engine.Integer || t.Kind == engine.Date || t.Kind == engine.Decimal && t.Size > 0 {
			used.keys[name] = new(t.Portable())
		}
	}
	used.times = append(used.times, l.Time)
	used.zoneMatters = used.zoneMatters || !slices.Contains([]string{"UTC", "Etc/UTC"}, l.History.zone.String())
}

func (l *lookup) resolve(ctx context.Context, facts *openFacts) (err error) {
	for i, text := range l.on {
		part, err := facts.term(ctx, "--on", text)
		if err != nil {
			return err
		}
		own, stored := forComparison(facts.session, part, l.History.keys[i])
		l.key, l.compared, l.stored = append(l.key, part), append(l.compared, own), append(l.stored, "("+stored+")")
	}
	l.time, l.onClock, err = facts.time(ctx, l.Time, l.History)
	return err
}

// forComparison spells two sides of a key for an exact comparison. Unlike types are compared as text, which cannot fail.
func forComparison(d engine.Dialect, a, b history.Term) (string, string) {
	areAlike := a.Type.Kind == b.Type.Kind || a.Type.IsNumber() && b.Type.IsNumber() || a.Type.IsTime() && b.Type.IsTime()
	areEnums := a.Type.Kind == engine.Text && min(a.Type.Size, b.Type.Size) < 0
	spell := func(term history.Term) string {
		if areAlike && !areEnums {
			return d.Exact(term.SQL, term.Type)
		}
		text := asText(term.SQL)
		if a.Type.Kind == engine.UUID || b.Type.Kind == engine.UUID {
			text = "lower(" + text + ")"
		}
		return d.Exact(text, engine.TextType())
	}
	return spell(a), spell(b)
}
