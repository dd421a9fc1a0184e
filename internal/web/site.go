// Package web shows histories in a browser, and writes reports as pages that need nothing else.
//
// A view is a function that reads a visit's address and returns data for the template of its name in pages/.
package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/query"
)

// Catalog is what a site shows. It is only ever asked for a name that it has listed.
type Catalog interface {
	// WithSession opens the database for as long as work takes.
	WithSession(ctx context.Context, work func(engine.Session) error) error
	Histories(ctx context.Context, session engine.Session) ([]string, error)
	Open(ctx context.Context, session engine.Session, name string) (*query.History, error)
	// Settings is for a history's health, so it also takes one that has not been taken yet.
	Settings(ctx context.Context, session engine.Session, name string) (*history.Table, history.Settings, error)
	FactNames(ctx context.Context, session engine.Session) ([]string, error)
	WithFacts(ctx context.Context, session engine.Session, name string, use func(query.Facts) error) error
	// Explain words an error, without secrets.
	Explain(error) string
}

// site answers requests.
type site struct {
	catalog Catalog
	turns   *turns
}

// visit is one request, while the database is open for it.
type visit struct {
	ctx     context.Context
	catalog Catalog
	session engine.Session
	here    link
	history *query.History
}

// view may return data together with an error, so that its form can be corrected.
type view func(*visit) (any, error)

// New returns the site. While a file is open, nothing can write to it, so the site then keeps its visits short.
func New(catalog Catalog, isFile bool) http.Handler {
	s := &site{catalog, newTurns(isFile)}
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", s.page("overview", overview))
	routes.Handle("GET /runs", s.page("runs", runs))
	for name, show := range map[string]view{"table": table, "search": search, "timeline": timeline, "changes": changes, "impact": impact} {
		routes.Handle("GET /"+name, s.page(name, ofHistory(show)))
	}
	for _, format := range downloadFormats() {
		routes.Handle("GET /table"+format.extension, s.download(format, "table", tableRows))
		routes.Handle("GET /changes"+format.extension, s.download(format, "changes", changedRows))
	}
	routes.HandleFunc("GET /page.js", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "pages/page.js") })
	routes.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		s.respond(w, r, "", nil, notFoundf("there is no such page"))
	})
	return routes
}

func (s *site) page(name string, show view) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		data, err := s.visit(r, name, show)
		if elsewhere, isRedirect := data.(link); isRedirect {
			w.Header().Set("Location", elsewhere.String()) // relative, so that it holds under a proxy's prefix
			w.WriteHeader(http.StatusSeeOther)
			return
		}
		s.respond(w, r, name, data, err)
	}
}

func (s *site) visit(r *http.Request, name string, show view) (data any, err error) {
	err = s.turns.take(r.Context(), func(ctx context.Context) error {
		return s.catalog.WithSession(ctx, func(session engine.Session) (err error) {
			data, err = show(&visit{ctx: ctx, catalog: s.catalog, session: session, here: link{name, r.URL.Query()}})
			return err
		})
	})
	return data, err
}

// ofHistory opens the history that the address names.
func ofHistory(show view) view {
	return func(v *visit) (any, error) {
		name, err := v.historyName()
		if err != nil {
			return nil, err
		}
		if v.history, err = v.catalog.Open(v.ctx, v.session, name); err != nil {
			return nil, err
		}
		return show(v)
	}
}

func (v *visit) historyName() (string, error) {
	name := v.here.Get("history")
	names, err := v.catalog.Histories(v.ctx, v.session)
	if err == nil && !slices.Contains(names, name) {
		err = unknownHistory{notFoundf("there is no history named %q", name)}
	}
	return name, err
}

func (s *site) respond(w http.ResponseWriter, r *http.Request, name string, data any, err error) {
	f := frame{View: name, Here: link{name, r.URL.Query()}, Data: data, IsServed: true}
	status := statusOf(err)
	if err != nil {
		f.Problem = s.catalog.Explain(err)
	}
	if data == nil {
		f.View = "problem"
	}
	if errors.As(err, new(unknownHistory)) {
		f.Here = link{}
	}
	f.send(w, status)
}

type notFound struct{ error }

// unknownHistory has no tabs to show.
type unknownHistory struct{ error }

func notFoundf(format string, args ...any) error { return notFound{fmt.Errorf(format, args...)} }

func statusOf(err error) int {
	switch {
	case err == nil:
		return http.StatusOK
	case errors.As(err, new(notFound)), errors.As(err, new(unknownHistory)):
		return http.StatusNotFound
	case errors.As(err, new(query.WrongCall)), errors.As(err, new(badAddress)):
		return http.StatusBadRequest
	default:
		return http.StatusInternalServerError
	}
}
