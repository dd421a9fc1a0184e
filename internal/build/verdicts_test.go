package build_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"asof/internal/build"
	"asof/internal/project"
)

func TestVerdicts(t *testing.T) {
	onEachEngine(t, func(t *testing.T, newSandbox func(testing.TB, string) sandbox) {
		s := newSandbox(t, "verdicts.txtar")
		s.buildWithTests()
		s.checkVerdicts(project.Test)
		s.checkVerdicts(project.UnitTest)
	})
}

func TestDbtGivesTheSameVerdicts(t *testing.T) {
	needDbt(t)
	onEachEngine(t, testDbtsVerdicts)
}

func testDbtsVerdicts(t *testing.T, newSandbox func(testing.TB, string) sandbox) {
	s := newSandbox(t, "verdicts.txtar")
	// Its build skips a model's other unit tests once one has failed.
	s.dbtEndsWith(1, "build")
	s.checkVerdicts(project.Test, "by_value")
	s.dbtEndsWith(1, "test", "--select", "test_type:unit")
	s.checkVerdicts(project.UnitTest, "by_value")
}

func (s sandbox) buildWithTests() {
	s.Helper()
	p := s.load("build", "")
	_, err := build.Run(s.Context(), p, build.Options{Nodes: slices.DeleteFunc(slices.Clone(p.Nodes), (*project.Node).IsEphemeral)})
	s.must(err)
}

// checkVerdicts reads run_results.json, and compares each test's status with the start of its name.
func (s sandbox) checkVerdicts(kind project.Kind, exceptEnding ...string) {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, "target", "run_results.json"))
	s.must(err)
	var written struct {
		Results []struct {
			ID              string `json:"unique_id"`
			Status, Message string
			Failures        *int
		}
	}
	s.must(json.Unmarshal(text, &written))
	tests := 0
	for _, result := range written.Results {
		parts := strings.Split(result.ID, ".")
		if parts[0] != string(kind) {
			continue
		}
		name := parts[2]
		if tests++; kind == project.UnitTest {
			name = parts[3]
		}
		isExcepted := slices.ContainsFunc(exceptEnding, func(ending string) bool { return strings.HasSuffix(name, ending) })
		if !isExcepted && !strings.HasPrefix(name, result.Status+"_") {
			s.Errorf("%s has the status %s: %s", name, result.Status, result.Message)
		}
		want, counted := map[string]int{"pass_below_warn_if": 0, "fail_unique": 1, "fail_fail_calc": 2, "warn_limit": 2, "fail_cell": 1}[name]
		if counted && (result.Failures == nil || *result.Failures != want) {
			s.Errorf("%s does not have %d failures: %s", name, want, result.Message)
		}
	}
	if want := map[project.Kind]int{project.Test: 25, project.UnitTest: 24}[kind]; tests != want {
		s.Errorf("%d of the %ss have a result, not %d", tests, kind, want)
	}
}
