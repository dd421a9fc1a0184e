package web

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/query"
)

// mostGuessed is how many tables are tried for one that has the history's key.
const mostGuessed = 30

type impactPage struct {
	Facts, Time, Sum, By choice
	// On has a choice for each part of the key.
	On     []choice
	Report *misstatement
}

// choice is a field whose value is one of its options, so that no text of a request reaches a query.
type choice struct {
	Name, Label string
	Options     []string
	Chosen      string
	// None words the empty option, if there is one.
	None string
}

func impact(v *visit) (any, error) {
	if len(v.history.Key()) == 0 {
		return nil, query.ErrNoKey
	}
	names, err := v.catalog.FactNames(v.ctx, v.session)
	if err != nil {
		return nil, err
	}
	page := &impactPage{Facts: choice{Name: "facts", Label: "Transactions in", Options: names, Chosen: v.here.Get("facts")}}
	switch {
	case len(names) == 0:
		return page, nil
	case page.Facts.Chosen == "":
		page.Facts.Chosen = v.likelyFacts(names)
	case !slices.Contains(names, page.Facts.Chosen):
		return page, notFoundf("there is no table or file named %q", page.Facts.Chosen)
	}
	return page, v.catalog.WithFacts(v.ctx, v.session, page.Facts.Chosen, func(facts query.Facts) error {
		columns, err := facts.Columns(v.ctx, v.session)
		if err != nil {
			return err
		}
		page.offer(v.history, columns)
		if !v.here.Has("by") {
			return nil
		}
		if err := page.choose(v.here); err != nil {
			return err
		}
		page.Report, err = page.measure(v, facts)
		return err
	})
}

// likelyFacts prefers a table with the history's key and a time, and among those one with an amount.
func (v *visit) likelyFacts(names []string) string {
	likely := ""
	for _, name := range names[:min(len(names), mostGuessed)] {
		var guess impactPage
		err := v.catalog.WithFacts(v.ctx, v.session, name, func(facts query.Facts) error {
			columns, err := facts.Columns(v.ctx, v.session)
			guess.offer(v.history, columns)
			return err
		})
		lacksKey := slices.ContainsFunc(guess.On, func(c choice) bool { return c.Chosen == "" })
		switch {
		case err != nil || lacksKey || guess.Time.Chosen == "" || slices.Contains(guess.Time.Options, "valid_from"):
		case guess.Sum.Chosen != "":
			return name
		default:
			likely = cmp.Or(likely, name)
		}
	}
	return cmp.Or(likely, names[0])
}

// offer fills the fields, each with the likeliest choice.
func (p *impactPage) offer(h *query.History, facts []engine.Column) {
	named := func(columns []engine.Column, fits func(engine.Column) bool) []string {
		return engine.Names(slices.DeleteFunc(slices.Clone(columns), func(c engine.Column) bool { return !fits(c) }))
	}
	for _, part := range h.Key() {
		c := choice{Name: "on", Label: "Their " + part + " is in", Options: engine.Names(facts)}
		c.Chosen = firstLike(c.Options, "^"+regexp.QuoteMeta(part)+"$", "_"+regexp.QuoteMeta(part)+"$")
		p.On = append(p.On, c)
	}
	p.Time = choice{Name: "time", Label: "Dated by", Options: named(facts, func(c engine.Column) bool { return c.Type.IsTime() })}
	p.Time.Chosen = firstLike(p.Time.Options, "_at$|time", "")
	p.Sum = choice{Name: "sum", Label: "Add up", None: "(count them)", Options: named(facts, func(c engine.Column) bool { return c.Type.IsNumber() })}
	p.Sum.Chosen = firstLike(p.Sum.Options, "amount|revenue|total", "price|cost|fee|value")
	p.By = choice{Name: "by", Label: "Group by", Options: named(h.Columns(), func(c engine.Column) bool { return !h.IsKey(c.Name) })}
	p.By.Chosen = firstLike(p.By.Options, "plan|tier|segment|sector|category|region|territory|status|type|country", "")
}

// firstLike tries the patterns in turn, in any letter case.
func firstLike(names []string, patterns ...string) string {
	for _, pattern := range patterns {
		if i := slices.IndexFunc(names, regexp.MustCompile("(?i)"+pattern).MatchString); i >= 0 {
			return names[i]
		}
	}
	return ""
}

func (p *impactPage) choose(here link) (err error) {
	take := func(c *choice, value string) {
		if slices.Contains(c.Options, value) || value == "" && c.None != "" {
			c.Chosen = value
		} else if err == nil {
			err = badAddressf("choose one of the columns under “%s”", c.Label)
		}
	}
	on := append(slices.Clone(here.Values["on"]), make([]string, len(p.On))...)
	for i := range p.On {
		take(&p.On[i], on[i])
	}
	for _, c := range []*choice{&p.Time, &p.Sum, &p.By} {
		take(c, here.Get(c.Name))
	}
	return err
}

func (p *impactPage) measure(v *visit, facts query.Facts) (*misstatement, error) {
	impact := query.Impact{Facts: facts, By: []string{p.By.Chosen}, Sum: p.Sum.Chosen, Flows: mostCharted}
	impact.Lookup = query.Lookup{History: v.history, Time: p.Time.Chosen}
	for _, c := range p.On {
		name := c.Chosen
		if strings.ContainsAny(name, ",=") { // which would part it, as in --on
			name = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
		impact.Lookup.On = append(impact.Lookup.On, name)
	}
	figures, tally, err := impact.Gather(v.ctx)
	if err != nil {
		return nil, err
	}
	return newMisstatement(impact, figures, tally)
}
