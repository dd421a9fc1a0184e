package conformance

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"asof/internal/history"
)

// injury is a statement that damages the key VICTIM, which has three versions in a row, and all that must then be found.
type injury struct {
	statement string
	found     []history.Damage
}

// In the statements, FIRST, SECOND and LAST select the versions.
func injuries() []injury {
	hurt := func(statement string, found ...history.Damage) injury { return injury{statement, found} }
	const hour = " interval '1' hour"
	return []injury{
		hurt("insert into HISTORY select * from HISTORY where LAST", history.Duplicate, history.SeveralOpen, history.RepeatedID),
		hurt("insert into HISTORY select * from HISTORY where FIRST", history.Duplicate, history.Overlap, history.RepeatedID),
		hurt("update HISTORY set dbt_valid_to = null where SECOND", history.SeveralOpen),
		hurt("update HISTORY set dbt_valid_to = null where FIRST", history.SeveralOpen, history.Overlap),
		hurt("update HISTORY set dbt_valid_to = dbt_valid_to +"+hour+" where FIRST", history.Overlap),
		hurt("update HISTORY set dbt_valid_from = dbt_valid_from -"+hour+" where LAST", history.Overlap),
		hurt("update HISTORY set dbt_valid_to = dbt_valid_to -"+hour+" where SECOND", history.Gap),
		hurt("update HISTORY set dbt_valid_to = dbt_valid_from +"+hour+" where LAST", history.NoCurrent),
		hurt("update HISTORY set dbt_valid_from = dbt_valid_to where FIRST", history.Empty),
		hurt("update HISTORY set dbt_valid_from = dbt_valid_to +"+hour+" where FIRST", history.Inverted),
		hurt("update HISTORY set dbt_valid_from = null where FIRST", history.NoStart),
		hurt("update HISTORY set dbt_valid_from = case when LAST then timestamp '2090-01-01' else dbt_valid_from end, "+
			"dbt_valid_to = case when SECOND then timestamp '2090-01-01' else dbt_valid_to end where VICTIM", history.FutureStart),
		hurt("update HISTORY set dbt_scd_id = null where SECOND", history.NullID),
		hurt("update HISTORY set dbt_scd_id = 'one' || a where VICTIM", history.RepeatedID),
		hurt("update HISTORY set a = null, b = null where FIRST", history.NullKey),
		hurt("delete from HISTORY where FIRST", history.LostVersions),
	}
}

// damage verifies a random history, which must be sound, then hurts many keys and expects just that to be found.
// Each history takes so many injuries that a tenth of the usual number of them will do.
func (s *suite) damage(t *testing.T) {
	seed, _ := strconv.Atoi(flag.Lookup("rapid.seed").Value.String())
	checks, _ := strconv.Atoi(flag.Lookup("rapid.checks").Value.String())
	for round := range max(checks/10, 1) {
		p, all := s.newPlace(t), rapid.Custom(drawSeries).Example(seed+round)
		hurts := rapid.SliceOfN(rapid.SampledFrom(injuries()), 0, 8).Example(seed + round)
		hurts = append(hurts, injuries()[round%2*8:][:8]...)
		victim := func(i int) string { return fmt.Sprintf("v%02d", i) }
		all.settings.Ignore, all.settings.Columns, all.settings.CurrentTable, all.settings.Indexes = nil, nil, "", new(false)
		for len(all.times) < 4 { // an end after the last run might be a delete by dbt
			all.times, all.rows = append(all.times, all.times[len(all.times)-1].AddDate(0, 0, 1)), append(all.rows, slices.Clone(all.rows[0]))
		}
		for i := range all.times {
			for v := range hurts {
				step := min(i, 2)
				all.rows[i] = append(all.rows[i], modelRow{modelKey{victim(v), null}, [2]string{strings.Repeat("x", step), "x"}, all.times[step]})
			}
			p.recordOnce(all.extract(p, i))
		}
		p.expectSound(all.settings)

		want := map[history.Damage][]string{}
		for i, hurt := range hurts {
			name := victim(i)
			p.exec(strings.ReplaceAll(strings.NewReplacer("FIRST", "VICTIM and value = ''", "SECOND", "VICTIM and value = 'x'", "LAST", "VICTIM and value = 'xx'").
				Replace(hurt.statement), "VICTIM", "a = '"+name+"'"))
			if len(all.settings.Key) > 1 {
				name = "(" + name + ", NULL)"
			}
			for _, damage := range hurt.found {
				want[damage] = append(want[damage], name)
			}
		}
		// A row that came hides one that went.
		lost := want[history.LostVersions]
		want[history.LostVersions] = lost[min(len(lost), len(want[history.Duplicate])):]
		p.expectFindings(all.settings, want)
	}
}

func (p *place) expectFindings(settings history.Settings, want map[history.Damage][]string) {
	p.t.Helper()
	for _, f := range p.verify(settings).Findings {
		keys := want[f.Damage]
		if f.Count != int64(len(keys)) || f.Unit == "key" && !slices.Equal(f.Examples, keys[:min(len(keys), 5)]) {
			p.t.Errorf("found %s %d times, in %v; want it in %v", f.Damage, f.Count, f.Examples, keys)
		}
		delete(want, f.Damage)
	}
	for damage, keys := range want {
		if len(keys) > 0 {
			p.t.Fatalf("did not find %s in %v of\n%s", damage, keys, p.everything())
		}
	}
}

func (p *place) verify(settings history.Settings) history.Verdict {
	p.t.Helper()
	table, err := history.Open(p.t.Context(), p.session, p.table)
	if err != nil {
		p.t.Fatalf("%v", err)
	}
	subject, err := table.Subject(p.t.Context(), settings, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	if err != nil {
		p.t.Fatalf("%v", err)
	}
	verdict, err := subject.Verify(p.t.Context())
	if err != nil {
		p.t.Fatalf("%v", err)
	}
	return verdict
}

// expectSound expects verify to find nothing.
func (p *place) expectSound(settings history.Settings) {
	p.t.Helper()
	if verdict := p.verify(settings); verdict.Findings != nil {
		p.t.Fatalf("verify found %+v in\n%s", verdict.Findings, p.everything())
	}
}
