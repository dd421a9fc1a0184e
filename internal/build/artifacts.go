package build

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
	"asof/internal/project"
	"asof/internal/project/api"
)

// writeCompiled puts the node's SQL where dbt would.
func (j *job) writeCompiled() error {
	n := j.node
	file := path.Clean("/" + n.Path) // so that a folder outside the project stays under target
	if name := strings.TrimSuffix(path.Base(file), path.Ext(file)); path.Ext(file) != ".sql" || n.Kind == project.Snapshot && name != n.Name {
		own := n.Label()
		if n.Kind == project.Test {
			own = n.Relation.Place().Name // short enough for a file
		}
		if n.Kind == project.Operation {
			file = path.Join(file, "hooks")
		}
		file = path.Join(file, path.Base(own)+".sql")
	}
	return j.writeArtifact(path.Join("compiled", n.Package.Name, file), j.redact(j.result.SQL))
}

func (r *run) writeArtifact(name, text string) error {
	return writeFile(filepath.Join(r.project.TargetDir(), name), text)
}

func writeFile(file, text string) error {
	content := []byte(text)
	if before, err := os.ReadFile(file); err == nil && bytes.Equal(before, content) {
		return nil // most are as the last run left them, and reading is much cheaper
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o666)
}

// writeResults writes run_results.json in version 6 of dbt's schema, or sources.json.
func (r *run) writeResults() error {
	p := r.project
	file, schema, results := filepath.Join(p.TargetDir(), "run_results.json"), "run-results/v6", make([]starlark.Value, len(r.results))
	for i, result := range r.results {
		results[i] = result.describe()
	}
	if r.Freshness {
		file, schema, results = cmp.Or(r.Output, filepath.Join(p.TargetDir(), "sources.json")), "sources/v3", r.describeSources()
	}
	// Each text is masked by itself: a secret such as 5432 may also stand in a number.
	labels := api.Dict()
	for name, value := range api.MetadataVariables().Entries() {
		api.Set(labels, jinja.Str(name), r.redact(jinja.Str(value)))
	}
	artifact := api.Dict(
		"metadata", api.Dict(
			"dbt_schema_version", "https://schemas.getdbt.com/dbt/"+schema+".json",
			"dbt_version", api.DbtVersion,
			"generated_at", timestamp(time.Now()),
			"invocation_id", p.InvocationID,
			"invocation_started_at", timestamp(p.StartedAt),
			"env", labels,
		),
		"results", starlark.NewList(results),
		"elapsed_time", time.Since(p.StartedAt).Seconds(),
	)
	if !r.Freshness {
		api.Set(artifact, "args",
			api.Dict("which", p.Options.Command, "target", r.redact(p.Target.Name), "full_refresh", p.Options.FullRefresh, "fail_fast", p.Options.FailFast))
	}
	text, err := jinja.JSON(artifact, false)
	if err != nil {
		return err
	}
	return writeFile(file, text)
}

// describe gives the result as run_results.json and on-run-end hooks have it.
func (r Result) describe() *starlark.Dict {
	message := cmp.Or(r.Message, "OK")
	var told, failures any = message, nil
	if r.Status.IsVerdict() {
		told, failures, message = api.OrNone(r.Message), r.Failures, "OK"
	}
	if r.Status == TestFailed && r.Node.Kind == project.UnitTest {
		told = r.Message + "\n" + r.Detail
	}
	response := api.Dict()
	if r.Status == Success || r.Status.IsVerdict() {
		api.Set(response, "_message", message)
	}
	if r.Status == Success && r.Rows > 0 {
		api.Set(response, "rows_affected", r.Rows)
	}
	return api.Dict(
		"status", string(r.Status), "timing", r.timing(), "thread_id", r.thread(),
		"execution_time", r.Finished.Sub(r.Started).Seconds(), "adapter_response", response, "message", told, "failures", failures,
		"unique_id", r.Node.ID, "compiled", r.SQL != "", "compiled_code", api.OrNone(r.SQL),
		"relation_name", api.OrNone(r.Relation), "batch_results", nil,
	)
}

func (r Result) timing() []starlark.Value {
	if r.Compiled.IsZero() {
		return []starlark.Value{}
	}
	return []starlark.Value{
		api.Dict("name", "compile", "started_at", timestamp(r.Started), "completed_at", timestamp(r.Compiled)),
		api.Dict("name", "execute", "started_at", timestamp(r.Compiled), "completed_at", timestamp(r.Finished)),
	}
}

func (r Result) thread() string { return fmt.Sprint("Thread-", r.Thread) }

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }
