package demo

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
)

func TestTheYearHasItsStatedShape(t *testing.T) {
	causes, activeYears := map[cause]float64{}, 0.0
	for seed := range uint64(20) {
		for _, a := range newAccounts(seed) {
			for i, p := range a.periods {
				causes[p.cause]++
				if !p.from.Before(p.to) || i > 0 && !p.from.Equal(a.periods[i-1].to) {
					t.Fatalf("seed %d: the periods of %+v do not follow each other", seed, a)
				}
				if p.cause != cancellation {
					activeYears += min(p.to.Sub(p.from), yearEnd().Sub(p.from)).Hours() / 24 / 365
				}
			}
		}
	}
	upgrades := causes[upgrade] + causes[trial]
	if rate := (upgrades + causes[downgrade] + causes[cancellation]) / activeYears; rate < 0.75 || rate > 0.85 {
		t.Errorf("an account makes %.2f moves a year, want about 0.8", rate)
	}
	if share := causes[trial] / upgrades; share < 0.18 || share > 0.22 {
		t.Errorf("%.2f of upgrades are trials, want one in five", share)
	}
}

func midnights() (times []time.Time) {
	for at := yearStart().Add(day); !at.After(yearEnd()); at = at.Add(day) {
		times = append(times, at)
	}
	return times
}

// seen returns the account as its extracts show it, and the changes that none shows.
func seen(a account, extracts []time.Time, byCheck bool) (versions, unseen []period) {
	for _, p := range a.periods {
		i := slices.IndexFunc(extracts, func(at time.Time) bool { return !at.Before(p.from) && at.Before(p.to) })
		switch {
		case i < 0:
			unseen = append(unseen, p)
		case !byCheck:
			versions = append(versions, p)
		case versions == nil || !looksLike(p, versions[len(versions)-1]):
			p.from = extracts[i]
			versions = append(versions, p)
		}
	}
	return versions, unseen
}

func looksLike(p, other period) bool { return p.tier == other.tier && p.status() == other.status() }

// CheckAgainstModel works out the misplaced facts and the histories again, with no SQL.
func CheckAgainstModel(t *testing.T, r Report) {
	accounts := newAccounts(DefaultSeed)
	if m := r.method(type2); m.MisplacedInvoices != 0 {
		t.Errorf("Type 2 misplaces %d invoices", m.MisplacedInvoices)
	}
	if m := r.method("type2_log"); m.MisplacedEvents != 0 || *m.History != (History{Versions: r.Accounts + r.Changes}) {
		t.Errorf("the change log misplaces %d events, and its history is %+v", m.MisplacedEvents, *m.History)
	}
	type fact struct {
		account, tier int
		at            time.Time
	}
	facts := func(rows table) (all []fact) {
		var last string
		rows(func(cells ...string) {
			if id, err := strconv.Atoi(cells[1]); err == nil && cells[0] != last {
				at, _ := time.Parse(time.DateTime, cells[2])
				p, _ := accounts[id-1].at(at)
				all, last = append(all, fact{id - 1, p.tier, at}), cells[0]
			}
		})
		return all
	}
	bills, events := facts(invoices(accounts)), facts(usageEvents(accounts, newDice(DefaultSeed, eventStream)))

	for name, extracts := range map[string][]time.Time{type1: {yearEnd()}, type2: extractTimes(), "type2_check": extractTimes(), "type2_daily": midnights()} {
		var want Method
		var h History
		kept := make([][]period, len(accounts))
		for i, a := range accounts {
			versions, unseen := seen(a, extracts, name == "type2_check")
			kept[i] = versions
			h.Versions += int64(len(versions))
			h.UnseenChanges += int64(len(unseen))
			h.UnseenTrials += int64(len(slices.DeleteFunc(unseen, func(p period) bool { return p.cause != trial })))
			for n := 1; n < len(versions); n++ {
				if looksLike(versions[n], versions[n-1]) {
					h.RepeatedVersions++
				}
			}
		}
		isMisplaced := func(f fact) bool {
			version := kept[f.account][0]
			for _, p := range kept[f.account] {
				if !f.at.Before(p.from) {
					version = p
				}
			}
			return version.tier != f.tier
		}
		for _, f := range bills {
			if isMisplaced(f) {
				want.MisplacedInvoices++
				want.MisplacedRevenue += int64(plans()[f.tier].dollars)
			}
		}
		for _, f := range events {
			if isMisplaced(f) {
				want.MisplacedEvents++
			}
		}
		got := r.method(name)
		if got.MisplacedInvoices != want.MisplacedInvoices || got.MisplacedRevenue != want.MisplacedRevenue || got.MisplacedEvents != want.MisplacedEvents {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
		if name != type1 && *got.History != h {
			t.Errorf("%s: the history is %+v, want %+v", name, *got.History, h)
		}
	}
}

// CheckDailyRuns takes a real snapshot at each midnight, in the folder of a demo that has run.
func CheckDailyRuns(t *testing.T) {
	settings := history.Defaults()
	settings.Key, settings.Strategy, settings.UpdatedAt = []string{"account_id"}, history.Timestamp, "updated_at"
	const (
		extract  = "select account_id, plan, status, valid_from as updated_at from truth where valid_from <= '%[1]s' and '%[1]s' < valid_to"
		recorded = "select account_id, plan, status, dbt_valid_from as valid_from from memory.main.daily"
	)
	err := withTruth(t.Context(), func(session engine.Session) error {
		for _, at := range midnights() {
			run := history.Run{
				Table:    engine.Relation{Database: "memory", Schema: "main", Name: "daily"},
				Source:   history.Source{Query: fmt.Sprintf(extract, timestamp(at))},
				Settings: settings,
				At:       history.WallClock(at),
			}
			if _, err := history.Record(t.Context(), session, run); err != nil {
				return err
			}
		}
		daily := recipes()[slices.IndexFunc(recipes(), func(r recipe) bool { return r.Name == "type2_daily" })]
		var sides [2][]string
		for i, query := range []string{recorded, render(daily.Versions, daily)} {
			var err error
			if sides[i], err = engine.Strings(t.Context(), session, "select cast(version as varchar) from ("+query+") as version order by 1"); err != nil {
				return err
			}
		}
		if len(sides[0]) <= accountCount || !slices.Equal(sides[0], sides[1]) {
			t.Errorf("the runs recorded\n%s\nand the report takes\n%s", strings.Join(sides[0], "\n"), strings.Join(sides[1], "\n"))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
