package web

import "time"

// step is a round length of time: months, or days, or a part of a day.
type step struct {
	months, days int
	clock        time.Duration
	layout       string
}

func steps() []step {
	var all []step
	for _, seconds := range []time.Duration{1, 5, 15} {
		all = append(all, step{clock: seconds * time.Second, layout: time.TimeOnly})
	}
	for _, minutes := range []time.Duration{1, 5, 15, 60, 180} {
		all = append(all, step{clock: minutes * time.Minute, layout: "15:04"})
	}
	all = append(all, step{days: 1, layout: "2 Jan"}, step{days: 7, layout: "2 Jan"})
	for _, months := range []int{1, 3, 6} {
		all = append(all, step{months: months, layout: "Jan 2006"})
	}
	for _, years := range []int{1, 2, 5, 10, 50, 500, 5000} {
		all = append(all, step{months: 12 * years, layout: "2006"})
	}
	return all
}

func (s step) seconds() float64 {
	return (float64(s.months)*30.4+float64(s.days))*86400 + s.clock.Seconds()
}

// roundTimes gives at most about so many round times within a span, and a layout that tells them apart.
func roundTimes(from, to time.Time, most int) (times []time.Time, layout string) {
	var s step
	for _, s = range steps() {
		if secondsBetween(from, to)/s.seconds() <= float64(most) {
			break
		}
	}
	year, month, day := from.Date()
	if s.months > 0 {
		months := (12*year + int(month) - 1) / s.months * s.months
		year, month, day = months/12, time.Month(months%12+1), 1
	}
	t := time.Date(year, month, day, 0, 0, 0, 0, from.Location())
	if s.clock > 0 {
		t = t.Add(from.Sub(t).Truncate(s.clock))
	}
	for ; !t.After(to); t = t.AddDate(0, s.months, s.days).Add(s.clock) {
		if !t.Before(from) {
			times = append(times, t)
		}
	}
	return times, s.layout
}

// secondsBetween is not bound to the 292 years of a time.Duration.
func secondsBetween(from, to time.Time) float64 {
	return float64(to.UnixMicro()-from.UnixMicro()) / 1e6
}
