package history

import (
	"context"
	"fmt"

	"asof/internal/engine"
)

// inherit gives a row whose key changed the values that its event left out. Each round of
// sql/heirs.sql takes one step along the changes of a key, from two scratch tables into two others.
func (r *recorder) inherit(ctx context.Context) error {
	e := r.replay
	if e.Omitted == nil {
		return nil
	}
	if err := r.stageEvents(ctx, &e.FormerKeys, "former keys", "find the keys that changed"); err != nil {
		return err
	}
	for round := 0; ; round++ {
		var waiting int64
		if err := engine.Scan(ctx, r.session, "select count(*) from "+e.FormerKeys, &waiting); err != nil || waiting == 0 {
			return err
		}
		var next [2]string
		for i, template := range []string{"inherited", "waiting former keys"} {
			var createAs string
			next[i], createAs = r.session.Scratch(r.Table, fmt.Sprint("heirs_", i, "_", round%2))
			statement := engine.Statement{Purpose: "carry values over to a new key", SQL: createAs + "\n" + render(template, e)}
			if err := r.fill(ctx, next[i], statement); err != nil {
				return err
			}
		}
		e.Batch, e.FormerKeys = next[0], next[1]
	}
}
