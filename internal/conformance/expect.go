package conformance

import (
	"crypto/md5"
	"errors"
	"fmt"
	"slices"
	"strings"

	"asof/internal/history"
)

func isRefusal(err error) bool { return errors.As(err, new(*history.Refusal)) }

// spell puts rows into a text that does not depend on their order.
func spell(rows [][]string) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.Join(row, " ¦ ")
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// expect compares a query's rows, in any order.
func (p *place) expect(query string, want ...[]string) {
	p.t.Helper()
	if got := spell(p.read(query)); got != spell(want) {
		p.t.Fatalf("%s\ngave\n%s\nwant\n%s", query, got, spell(want))
	}
}

// expectInvariants checks in SQL what must hold of any history with that key.
func (p *place) expectInvariants(key string) {
	p.t.Helper()
	p.expect(`select count(*) - count(distinct dbt_scd_id),
		count(case when dbt_valid_from is null or dbt_valid_from >= dbt_valid_to then 1 end),
		count(case when next_from is not null and (dbt_valid_to is null or dbt_valid_to > next_from) then 1 end)
		from (select *, lead(dbt_valid_from) over (partition by `+key+` order by dbt_valid_from) as next_from from HISTORY) as v`,
		[]string{"0", "0", "0"})
}

// id is the hash of a text that may end in a whole second.
func (p *place) id(text string) string {
	if strings.Contains(text, ":") {
		text += p.padding()
	}
	return fmt.Sprintf("%x", md5.Sum([]byte(text)))
}
