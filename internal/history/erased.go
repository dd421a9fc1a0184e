package history

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
)

// erasure is all that the ledger keeps of an erased key.
type erasure struct {
	Key []string `json:"key"`
	// Hash is the md5 of Salt and the key's text. A table's erasures share their salt, so that a run hashes each key once.
	Salt string `json:"salt"`
	Hash string `json:"hash"`
	// Columns is empty if the key is erased whole.
	Columns []string `json:"columns,omitempty"`
}

// erasedKeys counts the erasures that took rows away.
func (t *Table) erasedKeys() (keys int64) {
	for _, e := range t.erasures {
		if e.Columns == nil {
			keys++
		}
	}
	return keys
}

// leaveOutErased serves every kind of run. The parts of an archive read a source that is already so.
func (r *recorder) leaveOutErased(ctx context.Context) error {
	if r.call != 0 {
		return nil
	}
	return r.table.leaveOutErased(ctx, &r.Source, r.Settings.Key)
}

// leaveOutErased has a source lack the erased keys, and the erased columns of others.
func (t *Table) leaveOutErased(ctx context.Context, source *Source, key []string) error {
	if t.erasures == nil {
		return nil
	}
	d := t.session
	incoming, err := d.Describe(ctx, source.Query)
	if err != nil {
		return fmt.Errorf("cannot read the source: %w", err)
	}
	erased, err := t.erasedAmong(ctx, incoming, key)
	if err != nil {
		return err
	}
	if t.erasedKeys() > 0 {
		source.Rows = 0
	}
	selected := make([]string, len(incoming))
	for i, c := range incoming {
		name := c.Name
		for base, extra := range source.NowText {
			if extra == c.Name {
				name = base
			}
		}
		if selected[i] = d.Quote(c.Name); erased.In(name) != "" {
			selected[i] = cast(d, "case when not ("+erased.In(name)+") then "+selected[i]+" end", c.Type) + " as " + selected[i]
		}
	}
	source.Query = render("source less the erased", map[string]any{"Source": source.Query, "Erased": erased, "Selected": selected})
	return nil
}

// erasedRows finds the rows of erased keys among some that have the hashes of the template "erased hashes" beside them.
type erasedRows struct {
	Own string
	// Ways has each way to work a hash out. The hashes are listed under those, for each column.
	Ways   []string
	hashes map[string]map[int][]string
}

func (t *Table) erasedAmong(ctx context.Context, columns []engine.Column, presentKey []string) (erasedRows, error) {
	x := erasedRows{Own: ownPrefix(columns), hashes: map[string]map[int][]string{}}
	for i, e := range t.erasures {
		if before := t.erasures[max(i-1, 0)]; i == 0 || before.Salt != e.Salt || !sameKey(before.Key, e.Key) {
			way, err := t.hashOfIncoming(ctx, columns, e, presentKey)
			if err != nil {
				return x, err
			}
			x.Ways = append(x.Ways, way)
		}
		names, way := e.Columns, len(x.Ways)-1
		if names == nil {
			names = []string{""}
		}
		for _, name := range names {
			if name = strings.ToLower(name); x.hashes[name] == nil {
				x.hashes[name] = map[int][]string{}
			}
			x.hashes[name][way] = append(x.hashes[name][way], t.session.Literal(e.Hash))
		}
	}
	return x, nil
}

// In is the condition that a column is erased in a row, or empty if it is in none. The empty name stands for the whole row.
func (x erasedRows) In(column string) string {
	var tests []string
	for way := range x.Ways {
		if listed := x.hashes[strings.ToLower(column)][way]; listed != nil {
			tests = append(tests, fmt.Sprintf("%shash%d in (%s)", x.Own, way, strings.Join(listed, ", ")))
		}
	}
	return strings.Join(tests, " or ")
}

// findErased looks for what dbt or other SQL has brought back.
func (s Subject) findErased(ctx context.Context, in *inspection, found map[Damage]Finding) error {
	t := s.Table
	if t.erasures == nil {
		return nil
	}
	erased, err := t.erasedAmong(ctx, t.Columns, s.Settings.Key)
	if isRefusal(err) { // the table has lost a column of that key
		return nil
	} else if err != nil {
		return err
	}
	return s.gather(ctx, in, render("erased and back", map[string]any{"In": in, "Erased": erased, "Columns": t.Columns}), found)
}

// hashOfIncoming works an erasure's hash out for each row of the source.
func (t *Table) hashOfIncoming(ctx context.Context, incoming []engine.Column, e erasure, presentKey []string) (string, error) {
	key, err := resolveKey(ctx, t.session, incoming, e.Key)
	if isRefusal(err) && !sameKey(e.Key, presentKey) {
		return "", refuse("some keys were erased by (%s), which the source no longer has, so they cannot be left out; "+
			"bring that back, or delete the rows of kind erase from %s", strings.Join(e.Key, ", "), t.Companion(Ledger))
	}
	for i, part := range key {
		if part.Column < 0 {
			continue
		}
		stored, found := t.Column(incoming[part.Column].Name)
		if found && stored.Type.Holds(part.Type) && slices.Contains([]engine.Kind{engine.Float, engine.TimestampTZ}, stored.Type.Kind) {
			key[i].SQL, key[i].Type = convert(t.session, part.SQL, part.Type, stored.Type), stored.Type
		}
	}
	return t.session.MD5(t.session.Literal(e.Salt) + " || " + keyText(t.session, key)), err
}
