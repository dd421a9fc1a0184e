package mutate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"asof/internal/build"
	"asof/internal/engine"
	"asof/internal/project"
)

// Script holds the mutants as templates, so that dbt can run them once asof has let go of the database.
type Script struct {
	*mutation
	trials []trial
}

// Prepare works out the SQL that each mutant has in a build and in each unit test.
func Prepare(ctx context.Context, options Options) (s *Script, err error) {
	s = &Script{mutation: &mutation{Options: options}}
	s.trials, err = s.plan(ctx)
	for _, t := range s.trials {
		for i := 0; i < len(t.mutants) && err == nil; i++ {
			t.mutants[i].template, err = s.template(ctx, t, t.mutants[i])
		}
	}
	return s, err
}

// template still renders the model's own code, for its config and its refs, and then gives the broken SQL in its place.
func (s *Script) template(ctx context.Context, t trial, mutant Mutant) (string, error) {
	var lock sync.Mutex
	code, inBuild := "{% set asof_unbroken %}"+mutant.Model.Code+"{% endset %}\n{% if not execute %}\n", ""
	record := func(own *project.Rendering) string {
		sql := s.rewrite(&mutant)(own)
		lock.Lock()
		defer lock.Unlock()
		if own.Node == mutant.Model && own.UnitTest != nil {
			code += "{% elif model.unique_id == " + strconv.Quote(own.UnitTest.ID) + " %}" + withCalls(sql, own) + "\n"
		} else if own.Node == mutant.Model {
			inBuild = withCalls(sql, own)
		}
		return sql
	}
	if _, _, err := s.Bench.Compile(ctx, mutant.Model, record); err != nil {
		return "", err
	}
	_, err := s.Bench.Run(ctx, slices.DeleteFunc(slices.Clone(t.tests), func(n *project.Node) bool { return n.Kind != project.UnitTest }), record)
	// A unit test that asof could not compile keeps the model's own SQL.
	return code + "{% elif model.resource_type == 'unit_test' %}{{ asof_unbroken }}\n{% else %}" + inBuild + "\n{% endif %}", err
}

// withCalls makes SQL a template again, which finds its tables by ref and source.
func withCalls(sql string, own *project.Rendering) string {
	pairs := []string{"{", "{{ '{' }}"}
	for _, text := range slices.SortedFunc(maps.Keys(own.Reads), func(a, b string) int { return len(b) - len(a) }) {
		call := "this"
		if n := own.Reads[text]; n != own.Node {
			call = n.Call()
		}
		pairs = append(pairs, text, "{{ "+call+" }}")
	}
	return strings.NewReplacer(pairs...).Replace(sql)
}

// Run tests each mutant under the dbt at a path, in a copy of the project. The workbench of Prepare must be
// closed. newBench gives one that may write, to drop the scratch schema with.
func (s *Script) Run(ctx context.Context, executable string, newBench func() *build.Workbench) (err error) {
	if len(s.trials) == 0 {
		return nil
	}
	schema, d := scratchSchema(s.Project), dbt{executable: executable}
	if d.projectCopy, err = copyProject(s.Project); err != nil {
		return err
	}
	for i := 0; i < len(s.trials) && err == nil; i++ {
		err = s.judge(s.trials[i], func(mutant *Mutant) (verdicts, error) { return d.rehearse(ctx, s.trials[i], schema, mutant) })
	}
	bench := newBench()
	return errors.Join(err, s.dropScratch(ctx, bench, schema), bench.Close(), os.RemoveAll(d.dir))
}

// dbt is an executable with the copy that it works on.
type dbt struct {
	*projectCopy
	executable string
}

// rehearse does not use build, in which a failed test would skip the others.
func (d dbt) rehearse(ctx context.Context, t trial, schema engine.Relation, mutant *Mutant) (verdicts, error) {
	if err := d.stage(t, schema, mutant); err != nil {
		return nil, err
	}
	ended := verdicts{}
	for _, command := range []string{"run", "test"} {
		if err := d.call(ctx, command, ended); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(t.models, func(n *project.Node) bool { return ended[n.ID].Status.IsFailure() }) {
			return ended, nil // the tests would read the tables of the run before
		}
	}
	for _, n := range t.nodes() {
		if _, ran := ended[n.ID]; !ran && !n.IsEphemeral() {
			d.project.Warn(fmt.Errorf("dbt does not run %s", n.Label()))
		}
	}
	return ended, nil
}

// call runs in the current folder, from which dbt reads a profile's relative paths.
func (d dbt) call(ctx context.Context, command string, into verdicts) error {
	p, results := d.project, filepath.Join(d.dir, "asof_target", "run_results.json")
	if err := os.RemoveAll(results); err != nil {
		return err
	}
	arguments := []string{
		command, "--select", "tag:" + trialTag, "--indirect-selection", "eager", "--no-fail-fast", "--no-use-colors", "--write-json",
		"--project-dir", d.dir, "--target-path", filepath.Dir(results), "--log-path", filepath.Join(d.dir, "asof_logs"),
		"--profiles-dir", filepath.Dir(p.Target.File), "--profile", p.Target.Profile, "--target", p.Target.Name,
		"--threads", strconv.Itoa(p.Target.Threads),
	}
	if p.Options.Vars != "" {
		arguments = append(arguments, "--vars", p.Options.Vars)
	}
	process := exec.CommandContext(ctx, d.executable, arguments...)
	process.Env = append(os.Environ(), "DBT_SEND_ANONYMOUS_USAGE_STATS=false") // or it writes .user.yml beside the profile
	process.Cancel, process.WaitDelay = func() error { return process.Process.Signal(os.Interrupt) }, 10*time.Second
	output, failure := process.CombinedOutput()
	text, err := os.ReadFile(results)
	if err != nil || ctx.Err() != nil {
		return errors.Join(fmt.Errorf("dbt %s gave no results:\n%s", command, bytes.TrimSpace(output)), failure)
	}
	var written struct {
		Results []struct {
			ID string `json:"unique_id"`
			verdict
		}
	}
	err = json.Unmarshal(text, &written)
	for _, result := range written.Results {
		into[result.ID] = result.verdict
	}
	return err
}
