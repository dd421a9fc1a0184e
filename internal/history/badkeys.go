package history

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/report"
)

const badKeysAdvice = ". Mend that, or set bad_keys: skip (--bad-keys skip) to leave these keys as they were and record the rest"

// badKeys are the keys that one cause keeps from being recorded.
type badKeys struct {
	cause      string
	keys, rows int64
	examples   []string
}

// judgeBadKeys refuses the run for its bad keys, or notes that they are skipped.
// It returns the number of current versions that skipped keys have.
func (r *recorder) judgeBadKeys(ctx context.Context) (heldBack int64, err error) {
	if r.plan.BadKeys, err = r.stage(ctx, "find bad keys", "look for bad keys"); err != nil {
		return 0, err
	}
	var found []badKeys
	err = engine.Each(ctx, r.session, render("bad key examples", r.plan), func(row *sql.Rows) error {
		bad := badKeys{examples: make([]string, 1)}
		if err := row.Scan(&bad.cause, &bad.keys, &bad.rows, &bad.examples[0]); err != nil {
			return err
		}
		if last := len(found) - 1; last >= 0 && found[last].cause == bad.cause {
			found[last].examples = append(found[last].examples, bad.examples...)
		} else {
			found = append(found, bad)
		}
		return nil
	})
	if err != nil || len(found) == 0 {
		return 0, err
	}
	reasons := make([]string, len(found))
	for i, bad := range found {
		reasons[i] = bad.describe(r.Settings)
	}
	if r.Settings.BadKeys == RefuseBadKeys {
		return 0, &Refusal{
			Reason:  strings.Join(reasons, "; ") + badKeysAdvice,
			NullKey: slices.ContainsFunc(found, func(bad badKeys) bool { return bad.cause == "null" }),
		}
	}
	for _, reason := range reasons {
		r.result.Notes = append(r.result.Notes, "skipped: "+reason)
	}
	err = engine.Scan(ctx, r.session, render("count skipped", r.plan), &r.result.Skipped, &heldBack)
	return heldBack, err
}

func (b badKeys) describe(s Settings) string {
	key := strings.Join(s.Key, ", ")
	if b.cause == "null" {
		return fmt.Sprintf("the key (%s) is NULL in %s", key, report.Counted(b.rows, "row"))
	}
	fault := map[string]string{
		"conflict": "rows that share a key differ",
		"future":   fmt.Sprintf("%s is more than %s (max_future) past the run time", s.UpdatedAt, s.MaxFuture),
		"open":     "the stored history has more than one open version",
	}[b.cause]
	more := ""
	if b.keys > int64(len(b.examples)) {
		more = ", …"
	}
	return fmt.Sprintf("%s for %s (%s: %s%s)", fault, report.Counted(b.keys, "key"), key, listExamples(b.examples), more)
}
