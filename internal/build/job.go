package build

import (
	"context"
	"errors"
	"fmt"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/jinja"
	"asof/internal/project"
	"asof/internal/project/document"
)

// job runs one node, in a session of its own.
type job struct {
	*run
	node    *project.Node
	config  *document.Value
	scope   *project.Scope
	session engine.Session
	// stored is the kind of what stands under the node's name, if anything does.
	stored string
	// outgoing is the kind of the old relation, once that has been set aside.
	outgoing string
	result   Result
}

func (r *run) runJob(ctx context.Context, n *project.Node, thread int) Result {
	j := r.newJob(ctx, n)
	j.result.Thread = thread
	err := ctx.Err()
	if err == nil {
		err = errors.Join(j.do(ctx), j.close())
	}
	j.result.Finished, j.result.IsRefused = time.Now(), errors.As(err, new(*history.Refusal))
	switch {
	case err != nil && ctx.Err() != nil:
		j.result.Status, j.result.Message = Skipped, context.Cause(ctx).Error()
	case errors.As(err, new(*jinja.Error)):
		j.result.Status, j.result.Message = Failed, err.Error()
	case err != nil:
		j.result.Status, j.result.Message = Failed, n.At.File+": "+err.Error()
	}
	return j.result
}

func (r *run) newJob(ctx context.Context, n *project.Node) *job {
	j := &job{run: r, node: n, config: n.Config, result: Result{Node: n, Status: Success, Started: time.Now()}}
	j.scope = r.project.Scope(ctx, n, j.runtime(r.rewrite))
	return j
}

// runtime is what the job's templates work with. rewrite may be nil.
func (j *job) runtime(rewrite project.Rewrite) project.Runtime {
	runtime := project.Runtime{Session: j.open, Vars: j.vars, Rewrite: rewrite}
	if j.rehearses {
		runtime.Guard = onlyReading
	}
	return runtime
}

func (j *job) open(ctx context.Context) (_ engine.Session, err error) {
	if j.session == nil {
		if j.session, err = j.run.session(ctx); err == nil && j.adapter.setUp != nil {
			err = j.adapter.setUp(j, ctx)
		}
	}
	return j.session, err
}

func (j *job) close() error {
	if j.session == nil {
		return nil
	}
	return j.session.Close()
}

func (j *job) do(ctx context.Context) error {
	switch {
	case j.node.Err != nil:
		return j.node.Err
	case j.CompileOnly:
		return j.compile()
	case j.node.Kind == project.Source:
		return j.checkFreshness(ctx)
	case j.node.Kind == project.Test:
		return j.runDataTest(ctx)
	case j.node.Kind == project.UnitTest:
		return j.runUnitTest(ctx)
	case j.node.Kind == project.Operation:
		if err := j.compile(); err != nil {
			return err
		}
		return j.execUsers(ctx, j.result.SQL)
	}
	how, err := j.materialization()
	if err != nil {
		return err
	}
	return steps(ctx,
		func(context.Context) error { return j.compile() },
		j.lookAtStored,
		j.hooks(project.PreHook, false),
		func(ctx context.Context) error {
			if how.createsInPlace && j.stored == "" {
				j.scope.HideOwnRelation()
			}
			return how.build(j, ctx)
		},
		j.hooks(project.PostHook, false),
	)
}

type step = func(context.Context) error

// steps runs each in turn, until one fails.
func steps(ctx context.Context, all ...step) error {
	for _, next := range all {
		if err := next(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) compile() (err error) {
	defer func() { j.result.Compiled = time.Now() }()
	if j.node.Kind == project.Seed {
		return nil
	}
	if j.result.SQL, err = j.scope.Compile(); err != nil {
		return err
	}
	return j.keepCompiled()
}

func (j *job) keepCompiled() error {
	if j.DryRun || j.rehearses {
		return nil
	}
	err := j.writeCompiled()
	if err != nil && !j.CompileOnly {
		j.project.Warn(err) // a folder that cannot be written must not leave a hole in a history
		return nil
	}
	return err
}

func (j *job) lookAtStored(ctx context.Context) error {
	if _, err := j.open(ctx); err != nil || j.DryRun {
		return err
	}
	schema := j.schemas[schemaOf(j.node)]
	if schema.err != nil {
		return fmt.Errorf("cannot create the schema %s: %w", schemaOf(j.node).Schema, schema.err)
	}
	j.stored = schema.kindOf(j.place().Name)
	if j.node.Kind == project.Snapshot {
		return nil
	}
	return j.refuseToReplaceHistory(ctx, schema)
}

func (j *job) place() engine.Relation { return j.node.Relation.Place() }

// table is the node's relation as SQL.
func (j *job) table() string { return j.node.Relation.String() }

func (j *job) isFullRefresh() bool {
	return j.config.Get("full_refresh").Bool(j.project.Options.FullRefresh)
}

// exec runs statements that asof wrote.
func (j *job) exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := j.session.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// execUsers runs SQL that the user wrote, which an error may therefore quote.
func (j *job) execUsers(ctx context.Context, sql string) error {
	if project.IsBlank(sql) {
		return nil
	}
	if _, err := j.open(ctx); err != nil {
		return err
	}
	return project.WithDetail(j.exec(ctx, sql))
}

func (j *job) describe(ctx context.Context, table string) ([]engine.Column, error) {
	return j.session.Describe(ctx, "select * from "+table)
}

func (j *job) quoted(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = j.session.Quote(name)
	}
	return quoted
}
