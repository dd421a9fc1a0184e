// Package mutate breaks a project's models on purpose, and sees which tests notice.
//
// breaks.go names the breaks, and find.go finds their places. Each mutant is built, with the
// models below it, in a scratch schema, and tested there by asof (scratch.go) or by dbt (dbt.go).
package mutate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"asof/internal/build"
	"asof/internal/engine"
	"asof/internal/lineage"
	"asof/internal/project"
)

// Options say what to break, and who hears of it.
type Options struct {
	Project *project.Project
	Models  []*project.Node
	Bench   *build.Workbench
	Reader  *lineage.Reader
	// Judged receives each outcome as it comes.
	Judged func(Outcome)
	// NotChecked hears of a model or a mutant that is passed over.
	NotChecked func(error)
}

// Outcome lists what caught a mutant.
type Outcome struct {
	Mutant
	DataTests, UnitTests []string
	// Models are those that no longer build.
	Models []string
}

// Survived reports that nothing did.
func (o Outcome) Survived() bool { return len(o.DataTests)+len(o.UnitTests)+len(o.Models) == 0 }

// verdicts holds how each node of a run ended, by its id.
type verdicts map[string]verdict

type verdict struct {
	Status  build.Status
	Message string
}

// trial is one model's mutants, with all that they can reach.
type trial struct {
	// models are the model and those below it, and tests are those that read any of them.
	models, tests []*project.Node
	mutants       []Mutant
}

func (t trial) nodes() []*project.Node { return slices.Concat(t.models, t.tests) }

type mutation struct {
	Options
	// reading guards the reader, which the nodes of a run use side by side.
	reading sync.Mutex
	// vetted holds what mayRun has found, and passedOver the nodes that NotChecked has heard of.
	vetted, passedOver map[*project.Node]bool
}

// Run tests each mutant under asof.
func Run(ctx context.Context, options Options) error {
	m := &mutation{Options: options}
	trials, err := m.plan(ctx)
	if err != nil || len(trials) == 0 {
		return err
	}
	schema := scratchSchema(m.Project)
	if !NeedsWriting(m.Project) {
		schema.Database = inMemory
	}
	for i := 0; i < len(trials) && err == nil; i++ {
		err = m.judge(trials[i], func(mutant *Mutant) (verdicts, error) { return m.rehearse(ctx, trials[i], schema, m.rewrite(mutant)) })
	}
	return errors.Join(err, m.dropScratch(ctx, m.Bench, schema))
}

func (m *mutation) plan(ctx context.Context) (trials []trial, err error) {
	m.vetted, m.passedOver = map[*project.Node]bool{}, map[*project.Node]bool{}
	for _, model := range m.Models {
		reading, err := m.Reader.Node(model)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			m.passOver(model, err)
			continue
		}
		mutants := slices.DeleteFunc(mutantsOf(reading), func(mutant Mutant) bool { return m.Project.IsWaived(mutant.At, mutant.Name) })
		if len(mutants) > 0 && m.mayRun(ctx, model) {
			trials = append(trials, m.newTrial(ctx, model, mutants))
		}
	}
	err = m.Bench.WithSession(ctx, func(ctx context.Context, session engine.Session) error {
		for i := range trials {
			if err := checkBuilt(ctx, session, trials[i].nodes(), trials[i].models); err != nil {
				return err
			}
			m.dropInvalid(ctx, session, &trials[i])
		}
		return ctx.Err()
	})
	return trials, err
}

func (m *mutation) passOver(n *project.Node, why error) {
	if !m.passedOver[n] {
		m.passedOver[n] = true
		m.NotChecked(fmt.Errorf("%s is not checked: %w", n.Label(), why))
	}
}

// mayRun tries a node's macros and header where they cannot write. dbt would let them.
func (m *mutation) mayRun(ctx context.Context, n *project.Node) bool {
	if _, isKnown := m.vetted[n]; !isKnown {
		_, _, err := m.Bench.Compile(ctx, n, nil)
		if err == nil {
			err = m.Bench.WithSession(ctx, func(ctx context.Context, session engine.Session) error { return build.RunHeader(ctx, session, n) })
		}
		if err != nil && ctx.Err() == nil && !errors.As(err, new(build.NoConnection)) {
			m.passOver(n, err)
		}
		m.vetted[n] = err == nil
	}
	return m.vetted[n]
}

// newTrial stops at a snapshot, which cannot be rebuilt, and at what is not the root project's SQL or may not run.
func (m *mutation) newTrial(ctx context.Context, model *project.Node, mutants []Mutant) trial {
	t, isReached := trial{mutants: mutants}, map[*project.Node]bool{model: true}
	for _, n := range m.Project.Nodes {
		switch {
		case n != model && !slices.ContainsFunc(n.Parents, func(parent *project.Node) bool { return isReached[parent] }):
		case n.Kind == project.Model && n.Package == m.Project.Root && !n.IsPython && m.mayRun(ctx, n):
			isReached[n], t.models = true, append(t.models, n)
		case n.Kind == project.Test && m.mayRun(ctx, n) || n.Tested() == model:
			t.tests = append(t.tests, n)
		}
	}
	return t
}

// checkBuilt makes sure of the tables that nodes read where they are.
func checkBuilt(ctx context.Context, session engine.Session, nodes, inScratch []*project.Node) (err error) {
	for _, n := range nodes {
		for _, parent := range n.Parents {
			switch {
			case err != nil || !parent.Kind.IsBuilt() || slices.Contains(inScratch, parent):
			case parent.IsEphemeral():
				err = checkBuilt(ctx, session, []*project.Node{parent}, inScratch)
			default:
				if _, err = session.Describe(ctx, "select * from "+parent.Relation.String()); err != nil {
					err = fmt.Errorf("%s reads %s, so run 'asof build' first: %w", n.Label(), parent.Label(), err)
				}
			}
		}
	}
	return err
}

// dropInvalid keeps a mutant that the engine refuses from counting as caught.
func (m *mutation) dropInvalid(ctx context.Context, session engine.Session, t *trial) {
	refusal := func(mutant *Mutant) error {
		query, _, err := m.Bench.Compile(ctx, t.models[0], m.rewrite(mutant))
		if err == nil {
			_, err = session.Describe(ctx, query)
		}
		return err
	}
	if refusal(nil) != nil {
		return // the run without a break will tell
	}
	t.mutants = slices.DeleteFunc(t.mutants, func(mutant Mutant) bool {
		err := refusal(&mutant)
		if err != nil && ctx.Err() == nil {
			m.NotChecked(fmt.Errorf("%s:%d: %s is not checked, since the engine refuses it: %w", mutant.At.File, mutant.At.Line, mutant.Title, err))
		}
		return err != nil
	})
}

// rewrite applies a mutant, which may be nil, to each rendering of its model.
func (m *mutation) rewrite(mutant *Mutant) project.Rewrite {
	return func(own *project.Rendering) string {
		if mutant == nil || own.Node != mutant.Model {
			return own.SQL
		}
		m.reading.Lock()
		defer m.reading.Unlock()
		reading, err := m.Reader.Read(own)
		if err != nil {
			m.Project.Warn(fmt.Errorf("a test sees %s without its breaks: %w", own.Node.Label(), err))
			return own.SQL
		}
		return mutant.applyTo(reading)
	}
}

// judge runs a trial without a break, and then with each. Only a test that passes without one can catch it.
func (m *mutation) judge(t trial, run func(*Mutant) (verdicts, error)) error {
	unbroken, err := run(nil)
	if err != nil {
		return err
	}
	for _, n := range t.nodes() {
		switch before := unbroken[n.ID]; {
		case !before.Status.IsFailure():
		case n.Kind == project.Model:
			return errors.New(n.Label() + " does not build even without a break: " + before.Message)
		default:
			m.Project.Warn(fmt.Errorf("%s fails even without a break, so it catches none", n.Label()))
		}
	}
	for _, mutant := range t.mutants {
		broken, err := run(&mutant)
		if err != nil {
			return err
		}
		o := Outcome{Mutant: mutant}
		catchers := map[project.Kind]*[]string{project.Model: &o.Models, project.Test: &o.DataTests, project.UnitTest: &o.UnitTests}
		for _, n := range t.nodes() {
			if broken[n.ID].Status.IsFailure() && !unbroken[n.ID].Status.IsFailure() {
				*catchers[n.Kind] = append(*catchers[n.Kind], n.Label())
			}
		}
		m.Judged(o)
	}
	return nil
}
