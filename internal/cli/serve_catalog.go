package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/history"
	"asof/internal/project"
	"asof/internal/query"
	"asof/internal/source"
	"asof/internal/track"
	"asof/internal/web"
)

// catalog finds histories and facts for the page, as the commands find them.
type catalog struct {
	*asker
	// named are the histories to show, or none for all.
	named        []string
	files, types []string
	reading      source.Options
	// locator is nil on a server, which has indexes.
	locator *duckdb.Locator
}

// locatedFrom is the number of versions from which a scan for a text key takes a tenth of a second.
const locatedFrom = 3_000_000

// check finds at the start what is wrong with the call. It also loads the project, which visits then only read.
func (c *catalog) check(ctx context.Context) (isFile bool, err error) {
	_, err = track.DeclaredTypes(c.types)
	if err = errors.Join(err, c.reading.Validate()); err != nil {
		return false, wrongCall{err}
	}
	for _, path := range c.files {
		if path == source.StandardInput || source.IsPipe(path) {
			return false, wrongCallf("--facts is read anew for each visit, so it takes a file and not a pipe")
		}
		if err := c.WithFacts(ctx, nil, path, func(query.Facts) error { return nil }); err != nil {
			return false, wrongCall{err}
		}
	}
	err = c.WithSession(ctx, func(session engine.Session) error {
		isFile = session.Name() == duckdb.Dialect().Name()
		c.nodes()
		for _, name := range c.named {
			if _, err := c.Open(ctx, session, name); err != nil {
				return wrongCall{err}
			}
		}
		return nil
	})
	return isFile, err
}

func (c *catalog) WithSession(ctx context.Context, work func(engine.Session) error) error {
	return c.withSession(ctx, readExisting, work)
}

func (c *catalog) Histories(ctx context.Context, session engine.Session) ([]string, error) {
	if len(c.named) > 0 {
		return c.named, nil
	}
	return c.everyHistory(ctx, session)
}

func (c *catalog) Open(ctx context.Context, session engine.Session, name string) (*query.History, error) {
	h, err := c.open(ctx, session, name, len(c.named) == 1)
	if err == nil {
		h.UseLocator(c.locator)
	}
	return h, err
}

// prepareLocator reads the keys of the large histories, for no longer than a run would wait. What it leaves is done on first use.
func (c *catalog) prepareLocator(ctx context.Context, folder string) {
	c.locator = &duckdb.Locator{Folder: folder, LeastRows: locatedFrom}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(web.LongestVisit, cancel).Stop()
	_ = c.WithSession(ctx, func(session engine.Session) error { // a visit will tell of what fails here
		if !c.locator.IsOfUse(ctx, session) {
			return nil
		}
		names, err := c.Histories(ctx, session)
		for _, name := range names {
			if h, err := c.Open(ctx, session, name); err == nil {
				h.PrepareLocator(ctx)
			}
		}
		return err
	})
}

func (c *catalog) Settings(ctx context.Context, session engine.Session, name string) (*history.Table, history.Settings, error) {
	table, settings, err := c.presentSettings(ctx, session, name)
	if err != nil && len(c.named) > 0 && c.snapshot(name) == nil { // a table that other SQL keeps
		return c.findVersions(ctx, session, name)
	}
	return table, settings, err
}

// FactNames lists the files, and then a project's tables and the others in the default schema. Histories are no facts.
func (c *catalog) FactNames(ctx context.Context, session engine.Session) ([]string, error) {
	entries, err := session.Relations(ctx, engine.Relation{})
	var names []string
	for _, entry := range entries {
		if !history.IsCompanion(entry.Name) && !slices.Contains(entries, engine.Entry{Name: history.Ledger.Of(entry.Name)}) {
			names = append(names, entry.Name)
		}
	}
	for _, n := range c.nodes() {
		if n.RelationName() != "" && (n.Kind == project.Model || n.Kind == project.Seed) {
			names = append(names, n.Label())
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(c.named, name) || c.snapshot(name) != nil })
	slices.Sort(names)
	return slices.Concat(c.files, slices.Compact(names)), err
}

func (c *catalog) WithFacts(ctx context.Context, session engine.Session, name string, use func(query.Facts) error) (err error) {
	facts := query.Facts{Name: name, Reading: c.reading}
	if !slices.Contains(c.files, name) {
		if facts.Query, err = c.selectAll(ctx, session, name); err != nil {
			return err
		}
		return use(facts)
	}
	if facts.Types, err = track.DeclaredTypes(c.types); err != nil {
		return err
	}
	if facts.File, err = source.Open(name, nil); err != nil {
		return err
	}
	return errors.Join(use(facts), facts.File.Close())
}

func (c *catalog) Explain(err error) string { return withoutPasswords(c.redact(err.Error())) }
