package build_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"asof/internal/build"
	"asof/internal/project"
)

func TestFreshness(t *testing.T) {
	onEachEngine(t, func(t *testing.T, newSandbox func(testing.TB, string) sandbox) {
		s := newSandbox(t, "freshness.txtar")
		p := s.load("freshness", "")
		nodes := slices.DeleteFunc(slices.Clone(p.Nodes), func(n *project.Node) bool {
			criteria, _ := p.Freshness(n)
			return n.Kind != project.Source || !criteria.IsSet()
		})
		_, err := build.Run(t.Context(), p, build.Options{Nodes: nodes, Freshness: true})
		s.must(err)
		ours := s.sourceResults()
		if len(ours) != 13 {
			t.Errorf("%d sources have a result: %v", len(ours), ours)
		}
		if os.Getenv("DBT") == "" {
			return
		}
		s.must(os.Remove(filepath.Join(s.dir, "target", "sources.json")))
		s.dbtEndsWith(1, "source", "freshness")
		// Its schema has a place for the sources that it could not read, but dbt leaves them out.
		ours = slices.DeleteFunc(ours, func(line string) bool { return strings.Contains(line, "runtime error") })
		assertSameDump(t, strings.Join(ours, "\n"), strings.Join(s.sourceResults(), "\n"))
	})
}

// sourceResults checks each status against the table's name, and spells what does not depend on the clock.
func (s sandbox) sourceResults() (lines []string) {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, "target", "sources.json"))
	s.must(err)
	var written struct {
		Metadata map[string]any
		Results  []map[string]any
	}
	s.must(json.Unmarshal(text, &written))
	for _, result := range written.Results {
		id, status := fmt.Sprint(result["unique_id"]), fmt.Sprint(result["status"])
		if !strings.HasPrefix(strings.Split(id, ".")[3], strings.Fields(status)[0]+"_") {
			s.Errorf("%s has the status %s: %v", id, status, result)
		}
		age, _ := result["max_loaded_at_time_ago_in_s"].(float64)
		criteria := strings.ReplaceAll(fmt.Sprint(result["criteria"]), "map[count:<nil> period:<nil>]", "<nil>")
		lines = append(lines, fmt.Sprintln(id, status, min(math.Round(age/3600), 1e7), criteria,
			slices.Sorted(maps.Keys(result)), written.Metadata["dbt_schema_version"], slices.Sorted(maps.Keys(written.Metadata))))
	}
	slices.Sort(lines)
	return lines
}
