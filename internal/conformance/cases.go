package conformance

import (
	_ "embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"asof/internal/history"
)

// The expected histories come from a model of the rules, and a few are stated
// directly (model-labelled). The ids are those that dbt 1.11.7 wrote.
//
//go:embed cases.json
var casesJSON []byte

type snapshotCase struct {
	Name    string
	Config  map[string]any
	Columns typedColumns
	Runs    []struct {
		At      string
		Rows    [][]cell
		Columns typedColumns
		Config  map[string]any
		Refused []string
	}
	History struct {
		Columns []string
		Rows    [][]cell
	}
	IDs []string
}

type cell = *string

// typedColumns keeps the order of a JSON object of names and types.
type typedColumns []string

func (c *typedColumns) UnmarshalJSON(object []byte) error {
	var words []string
	err := json.Unmarshal([]byte(strings.NewReplacer("{", "[", "}", "]", `":`, `",`).Replace(string(object))), &words)
	for pair := range slices.Chunk(words, 2) {
		*c = append(*c, strings.Join(pair, " "))
	}
	return err
}

func (s *suite) cases(t *testing.T) {
	var cases []snapshotCase
	if err := json.Unmarshal(casesJSON, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		s.run(t, c.Name, c.try)
	}
}

func (c snapshotCase) try(p *place) {
	for _, step := range c.Runs {
		config, columns := maps.Clone(c.Config), c.Columns
		maps.Copy(config, step.Config)
		if step.Columns != nil {
			columns = step.Columns
		}
		run := p.run(settingsOf(p.t, config), step.At, p.values(columns, plainRows(step.Rows)...))
		if p.session.Name() == "trino" && slices.Contains(columns, "v json") {
			p.refused(run, `"v" is json`, "cast it")
			return
		}
		if step.Refused != nil {
			if i := slices.Index(step.Refused, "int"); i >= 0 && p.session.Name() == "snowflake" {
				step.Refused[i] = "number"
			}
			p.refused(run, step.Refused...)
		} else {
			p.record(run)
		}
	}

	meta := settingsOf(p.t, c.Config).Meta
	stored := map[string]string{
		"dbt_valid_from": "cast(" + meta.ValidFrom + " as " + p.typeName("timestamp") + ")",
		"dbt_valid_to":   "cast(" + meta.ValidTo + " as " + p.typeName("timestamp") + ")",
		"dbt_updated_at": "cast(" + meta.UpdatedAt + " as " + p.typeName("timestamp") + ")",
		"dbt_is_deleted": meta.IsDeleted,
	}
	var selected []string
	for _, name := range c.History.Columns {
		if stored[name] == "" {
			stored[name] = p.session.Quote(p.name(name))
		}
		selected = append(selected, stored[name])
	}
	want := plainRows(c.History.Rows)
	if c.IDs != nil && p.padding() == "" {
		selected = append(selected, meta.ID)
		for i := range want {
			want[i] = append(want[i], c.IDs[i])
		}
	}
	p.expect("select "+strings.Join(selected, ", ")+" from HISTORY", want...)
	p.expect("select count(*) - count(distinct "+meta.ID+") from HISTORY", []string{"0"})
}

func plainRows(rows [][]cell) [][]string {
	plain := make([][]string, len(rows))
	for i, row := range rows {
		for _, value := range row {
			if value == nil {
				value = new(null)
			}
			plain[i] = append(plain[i], *value)
		}
	}
	return plain
}

// settingsOf relies on Settings having dbt's names in JSON.
func settingsOf(t tester, dbtConfig map[string]any) history.Settings {
	config := maps.Clone(dbtConfig)
	if key, single := config["unique_key"].(string); single {
		config["unique_key"] = []string{key}
	}
	if config["check_cols"] == "all" {
		delete(config, "check_cols")
	}
	if config["invalidate_hard_deletes"] == true {
		config["hard_deletes"] = history.Invalidate
	}
	settings := history.Defaults()
	encoded, err := json.Marshal(config)
	if err == nil {
		err = json.Unmarshal(encoded, &settings)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return settings
}
