package demo

import (
	"math/rand/v2"
	"time"
)

const (
	accountCount = 1000
	day          = 24 * time.Hour

	// An account makes about 0.8 moves a year, and none in its first month.
	movesPer10000Days = 24
	firstMonth        = 31 * day
	// One upgrade in five is a trial.
	upgradesPerTrial            = 5
	shortestTrial, longestTrial = 7 * day, 28 * day
)

// plan is what an account can be on.
type plan struct {
	name        string
	dollars     int
	usedEvery   time.Duration
	signupShare int
}

// plans are in the order of their price.
func plans() []plan {
	return []plan{
		{"free", 0, 12 * time.Hour, 40},
		{"team", 49, 8 * time.Hour, 33},
		{"business", 199, 5 * time.Hour, 19},
		{"enterprise", 999, 3 * time.Hour, 8},
	}
}

func yearStart() time.Time { return time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC) }

func yearEnd() time.Time { return yearStart().AddDate(1, 0, 0) }

// extractTimes are the midnights that end each month of the year.
func extractTimes() (times []time.Time) {
	for month := range 12 {
		times = append(times, yearStart().AddDate(0, month+1, 0))
	}
	return times
}

// cause is what began a period.
type cause string

const (
	signup       cause = "signup"
	upgrade      cause = "upgrade"
	trial        cause = "trial"
	trialEnd     cause = "trial_end"
	downgrade    cause = "downgrade"
	cancellation cause = "cancellation"
)

// period is a time, [from, to), in which an account did not change. The last one outlasts the year.
type period struct {
	from, to time.Time
	tier     int
	cause    cause
}

func (p period) plan() plan { return plans()[p.tier] }

func (p period) status() string {
	if p.cause == cancellation {
		return "cancelled"
	}
	return "active"
}

type account struct {
	id      int
	name    string
	periods []period
}

// at returns the period in effect at a time, if the account had signed up by then.
func (a account) at(t time.Time) (period, bool) {
	for _, p := range a.periods {
		if !t.Before(p.from) && t.Before(p.to) {
			return p, true
		}
	}
	return period{}, false
}

// dice gives the same numbers on any machine: PCG's output is specified, and all else is done in integers.
type dice struct{ source *rand.PCG }

// The streams are apart so that the number of events has no bearing on the accounts.
const (
	accountStream = iota
	eventStream
)

func newDice(seed, stream uint64) dice { return dice{rand.NewPCG(seed, stream)} }

func (d dice) below(n int) int { return int(d.source.Uint64() % uint64(n)) }

// between returns whole seconds.
func (d dice) between(least, most time.Duration) time.Duration {
	return least + time.Duration(d.below(int((most-least)/time.Second)))*time.Second
}

func (d dice) oneOf(words ...string) string { return words[d.below(len(words))] }

// newAccounts makes up the first year of a business, whose signups come in a rush and then thin out.
func newAccounts(seed uint64) []account {
	d, year := newDice(seed, accountStream), yearEnd().Sub(yearStart())
	accounts := make([]account, accountCount)
	for i := range accounts {
		signedUp := yearStart().Add(min(d.between(0, year), d.between(0, year), d.between(0, year)))
		name := d.oneOf("Amber", "Basalt", "Cedar", "Delta", "Ember", "Fjord", "Granite", "Harbor", "Indigo", "Juniper", "Kestrel", "Linden") + " " +
			d.oneOf("Analytics", "Books", "Foods", "Freight", "Health", "Labs", "Media", "Robotics", "Studio", "Travel")
		accounts[i] = account{id: i + 1, name: name, periods: d.life(signedUp)}
	}
	return accounts
}

func (d dice) life(signedUp time.Time) []period {
	periods := []period{{from: signedUp, tier: d.firstTier(), cause: signup}}
	for {
		last := &periods[len(periods)-1]
		next := d.after(*last)
		if last.cause == cancellation || !next.from.Before(yearEnd()) {
			last.to = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
			return periods
		}
		last.to = next.from
		periods = append(periods, next)
	}
}

func (d dice) firstTier() (tier int) {
	for roll := d.below(100); roll >= plans()[tier].signupShare; tier++ {
		roll -= plans()[tier].signupShare
	}
	return tier
}

// after returns the period that would follow p.
func (d dice) after(p period) period {
	if p.cause == trial {
		return period{from: p.from.Add(d.between(shortestTrial, longestTrial)), tier: p.tier - 1, cause: trialEnd}
	}
	from := p.from.Add(d.between(time.Second, day))
	if p.cause == signup {
		from = from.Add(firstMonth)
	}
	for d.below(10000) >= movesPer10000Days {
		from = from.Add(day)
	}
	for { // until the move is one that the plan allows
		switch roll := d.below(100); {
		case roll < 55 && p.tier < len(plans())-1:
			if d.below(upgradesPerTrial) == 0 {
				return period{from: from, tier: p.tier + 1, cause: trial}
			}
			return period{from: from, tier: p.tier + 1, cause: upgrade}
		case roll >= 55 && roll < 80 && p.tier > 0:
			return period{from: from, tier: p.tier - 1, cause: downgrade}
		case roll >= 80:
			return period{from: from, tier: p.tier, cause: cancellation}
		}
	}
}
