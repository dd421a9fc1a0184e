package build

import (
	"context"
	"errors"

	"asof/internal/engine"
	"asof/internal/project"
	"asof/internal/project/profile"
)

// Workbench compiles and runs nodes for commands that study a project. It runs none of the
// project's own hooks, writes no artifact, lets no macro write, and connects only when it must.
type Workbench struct{ run *run }

// NewWorkbench returns a workbench, which must be closed.
func NewWorkbench(ctx context.Context, p *project.Project, access profile.Access) *Workbench {
	r := newRun(ctx, p, Options{Access: access})
	r.rehearses = true
	return &Workbench{r}
}

// Close lets go of the database.
func (w *Workbench) Close() error { return w.run.close() }

// WithSession lends a session to some work.
func (w *Workbench) WithSession(ctx context.Context, work func(context.Context, engine.Session) error) error {
	return w.run.withSession(ctx, work)
}

// Compile returns a node's query, with its own part of it. rewrite may be nil.
func (w *Workbench) Compile(ctx context.Context, n *project.Node, rewrite project.Rewrite) (query string, own *project.Rendering, err error) {
	j := w.run.newJob(ctx, n)
	query, err = w.run.project.Scope(ctx, n, j.runtime(func(r *project.Rendering) string {
		if r.Node == n {
			own = r
		}
		if rewrite == nil {
			return r.SQL
		}
		return rewrite(r)
	})).Compile()
	return query, own, errors.Join(err, j.close())
}

// RunHeader runs a node's sql_header, unless that writes.
func RunHeader(ctx context.Context, session engine.Session, n *project.Node) error {
	header := n.Config.Get("sql_header").Text()
	if project.IsBlank(header) {
		return nil
	}
	return onlyReading(ctx, session, header, func() error {
		_, err := session.Exec(ctx, header)
		return err
	})
}

// Run builds models and runs tests. A failed test stops nothing. rewrite may be nil.
func (w *Workbench) Run(ctx context.Context, nodes []*project.Node, rewrite project.Rewrite) ([]Result, error) {
	r := w.run
	r.Nodes, r.results, r.rewrite = nodes, nil, rewrite
	err := r.withSession(ctx, func(ctx context.Context, session engine.Session) error {
		if err := r.createSchemas(ctx, session); err != nil {
			return err
		}
		return r.listSchemas(ctx, session)
	})
	if err != nil {
		return nil, err
	}
	r.runNodes(ctx, r.project.Target.Threads)
	return r.results, ctx.Err()
}
