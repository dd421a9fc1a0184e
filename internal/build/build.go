// Package build runs a project's graph.
//
// Run creates the schemas, runs the project's hooks, and gives each selected node
// to a job as soon as its parents are done (schedule.go). A job (job.go) compiles
// its node and builds it in one transaction, between its hooks (transaction.go).
// materialization.go lists the ways to build, each of which has a file, as have data tests and unit tests.
// adapter.go lists what differs between the engines.
package build

import (
	"context"
	"embed"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/jinja"
	"asof/internal/project"
	"asof/internal/project/profile"
)

//go:embed sql
var sqlFiles embed.FS

var render = engine.Templates(sqlFiles, "sql/*.sql")

// Options say what to run and how.
type Options struct {
	// Nodes are the selected nodes that the command works on, each after its parents.
	Nodes []*project.Node
	// CompileOnly writes the nodes' SQL and builds nothing.
	CompileOnly bool
	// These are for snapshots. A dry run writes nothing and runs no hooks.
	DryRun, Partial, Replace, AllowMassDelete, AllowOverwrite bool
	AtColumn                                                  string
	At                                                        history.Moment
	// Freshness says that the nodes are sources, whose results go to sources.json, or else to the file Output.
	Freshness bool
	Output    string
	// NoResults leaves run_results.json unwritten.
	NoResults bool
	// WarnError fails a test that would warn.
	WarnError bool
	Access    profile.Access
	// Database, if set, is the target's. It is open already, and stays so for the next run.
	Database engine.Database
	// Finished receives each result as it comes, one at a time.
	Finished func(Result)
}

// NoConnection is a target that cannot be reached, so that nothing ran.
type NoConnection struct{ error }

func (e NoConnection) Unwrap() error { return e.error }

// run is one call of Run.
type run struct {
	Options
	project *project.Project
	adapter adapter
	redact  func(string) string
	// vars are the globals that every template of the run has.
	vars    jinja.Vars
	schemas map[engine.Relation]*schema

	// rehearses is set for a Workbench, which leaves no artifacts or stored failures, and whose tests stop nothing.
	rehearses bool
	rewrite   project.Rewrite

	metaColumnSets func() []history.MetaColumns

	connect func() (engine.Database, error)
	db      engine.Database
	results []Result
}

func newRun(ctx context.Context, p *project.Project, options Options) *run {
	r := &run{Options: options, project: p, adapter: adapterFor(p.Target.Type), redact: profile.Redactor(p.Target), metaColumnSets: sync.OnceValue(p.MetaColumnSets)}
	r.connect = sync.OnceValues(func() (_ engine.Database, err error) {
		if r.Database != nil {
			return r.Database, nil
		}
		r.db, err = p.Target.Connect(ctx, r.Access)
		return r.db, err
	})
	r.vars = r.newVars(ctx)
	return r
}

func (r *run) close() error {
	if r.db == nil {
		return nil
	}
	return r.db.Close()
}

// Run runs the nodes, and writes the artifacts. A node's failure is in its result, not in the error.
func Run(ctx context.Context, p *project.Project, options Options) (_ []Result, err error) {
	options.Access.ReadOnly = options.DryRun
	r := newRun(ctx, p, options)
	defer func() { err = errors.Join(err, r.close()) }()

	switch {
	case len(r.Nodes) == 0:
	case r.CompileOnly: // it connects only if a template asks for the database
		r.runNodes(ctx, max(p.Target.Threads, runtime.GOMAXPROCS(0)))
	default:
		r.warnOfLostHistories()
		if _, err := r.connect(); err != nil {
			return nil, NoConnection{err}
		}
		if err := r.build(ctx); err != nil {
			return nil, err
		}
	}
	if !r.DryRun && !r.NoResults {
		err = r.writeResults()
	}
	return r.results, err
}

// warnOfLostHistories speaks up where snapshots would not land in the database that has their past.
func (r *run) warnOfLostHistories() {
	if !slices.ContainsFunc(r.Nodes, func(n *project.Node) bool {
		return n.Kind == project.Snapshot && strings.EqualFold(n.Relation.Place().Database, r.project.Target.Database)
	}) {
		return
	}
	if doubt := r.project.Target.CheckLasting(r.project.Root.Dir); doubt != nil {
		r.project.Warn(doubt)
	}
}

func (r *run) build(ctx context.Context) error {
	if r.DryRun {
		r.runNodes(ctx, r.project.Target.Threads)
		return nil
	}
	if err := r.withSession(ctx, r.createSchemas); err != nil {
		return err
	}
	if r.runOperations(ctx, project.OnRunStart) {
		if err := r.withSession(ctx, r.listSchemas); err != nil {
			return err
		}
		r.runNodes(ctx, r.project.Target.Threads)
	} else {
		for _, n := range r.Nodes {
			r.finish(skipped(n, "an on-run-start hook failed"))
		}
	}
	r.addResultVars()
	r.runOperations(ctx, project.OnRunEnd)
	return nil
}

// runOperations runs the project's hooks until one fails, and reports whether none did.
func (r *run) runOperations(ctx context.Context, moment string) bool {
	return !slices.ContainsFunc(r.project.Operations(moment), func(n *project.Node) bool {
		result := r.runJob(ctx, n, 0)
		r.finish(result)
		return result.Status != Success
	})
}

func (r *run) finish(result Result) {
	result.Message, result.SQL, result.Relation = r.redact(result.Message), r.redact(result.SQL), r.redact(result.Node.RelationName())
	if r.storesFailures(result.Node) {
		result.Relation = r.redact(result.Node.Relation.String())
	}
	result.Detail = r.redact(result.Detail)
	r.results = append(r.results, result)
	if r.Finished != nil {
		r.Finished(result)
	}
}

func (r *run) session(ctx context.Context) (engine.Session, error) {
	db, err := r.connect()
	if err != nil {
		return nil, err
	}
	return db.Session(ctx)
}

func (r *run) withSession(ctx context.Context, work func(context.Context, engine.Session) error) error {
	session, err := r.session(ctx)
	if err != nil {
		return NoConnection{err}
	}
	return errors.Join(work(ctx, session), session.Close())
}
