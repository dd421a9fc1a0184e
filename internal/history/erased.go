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

// leaveOutErased has the source lack the erased keys, and the erased columns of others. Every kind of run reads it so.
func (r *recorder) leaveOutErased(ctx context.Context) error {
	if r.table.erasures == nil || r.call != 0 {
		return nil
	}
	d := r.session
	incoming, err := d.Describe(ctx, r.Source.Query)
	if err != nil {
		return fmt.Errorf("cannot read the source: %w", err)
	}
	// The hashes are listed under each way to work one out, and the empty name stands for the whole row.
	var ways []string
	hashes := map[string]map[int][]string{}
	for i, e := range r.table.erasures {
		if before := r.table.erasures[max(i-1, 0)]; i == 0 || before.Salt != e.Salt || !sameKey(before.Key, e.Key) {
			way, err := r.hashOfIncoming(ctx, incoming, e)
			if err != nil {
				return err
			}
			ways = append(ways, way)
		}
		names := e.Columns
		if names == nil {
			names, r.Source.Rows = []string{""}, 0
		}
		for _, name := range names {
			if name = strings.ToLower(name); hashes[name] == nil {
				hashes[name] = map[int][]string{}
			}
			hashes[name][len(ways)-1] = append(hashes[name][len(ways)-1], d.Literal(e.Hash))
		}
	}
	own := ownPrefix(incoming)
	isErased := func(name string) string {
		var tests []string
		for way := range ways {
			if listed := hashes[strings.ToLower(name)][way]; listed != nil {
				tests = append(tests, fmt.Sprintf("%shash%d in (%s)", own, way, strings.Join(listed, ", ")))
			}
		}
		return strings.Join(tests, " or ")
	}
	selected := make([]string, len(incoming))
	for i, c := range incoming {
		name := c.Name
		for base, extra := range r.Source.NowText {
			if extra == c.Name {
				name = base
			}
		}
		if selected[i] = d.Quote(c.Name); isErased(name) != "" {
			selected[i] = cast(d, "case when not ("+isErased(name)+") then "+selected[i]+" end", c.Type) + " as " + selected[i]
		}
	}
	r.Source.Query = render("source less the erased", map[string]any{"Source": r.Source.Query, "Own": own, "Ways": ways, "Selected": selected, "IsErased": isErased("")})
	return nil
}

// hashOfIncoming works an erasure's hash out for each row of the source.
func (r *recorder) hashOfIncoming(ctx context.Context, incoming []engine.Column, e erasure) (string, error) {
	key, err := resolveKey(ctx, r.session, incoming, e.Key)
	if isRefusal(err) && !sameKey(e.Key, r.Settings.Key) {
		return "", refuse("some keys were erased by (%s), which the source no longer has, so they cannot be left out; "+
			"bring that back, or delete the rows of kind erase from %s", strings.Join(e.Key, ", "), r.table.Companion(Ledger))
	}
	for i, part := range key {
		if part.Column < 0 {
			continue
		}
		stored, found := r.table.Column(incoming[part.Column].Name)
		if found && stored.Type.Holds(part.Type) && slices.Contains([]engine.Kind{engine.Float, engine.TimestampTZ}, stored.Type.Kind) {
			key[i].SQL, key[i].Type = convert(r.session, part.SQL, part.Type, stored.Type), stored.Type
		}
	}
	return r.session.MD5(r.session.Literal(e.Salt) + " || " + keyText(r.session, key)), err
}
