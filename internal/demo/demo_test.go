package demo_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"asof/internal/cli"
	"asof/internal/demo"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"asof": func() { os.Exit(cli.Main()) }})
}

// TestTutorial follows docs/demo.md in one folder, step by step.
func TestTutorial(t *testing.T) {
	page := read(t, "../../docs/demo.md")
	checkShown := func(t *testing.T, command string) {
		if shown := "$ " + command + "\n" + shell(t, 0, command) + "```"; !strings.Contains(page, shown) {
			t.Errorf("docs/demo.md should show:\n%s", shown)
		}
	}
	t.Chdir(t.TempDir())
	checkShown(t, "asof demo")
	t.Chdir("asof-demo")
	scores, err := demo.Score(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	t.Run("the data is the same on any machine", func(t *testing.T) {
		const want = "fed632e90a8cd57015f20404ca40f515b8bb79e883e4e84dfc0fb6e65ace43e7"
		if got := fmt.Sprintf("%x", sha256.Sum256([]byte(shell(t, 0, "cat data/accounts/*.csv data/*.csv truth/*.csv")))); got != want {
			t.Errorf("its checksum is %s, want %s", got, want)
		}
	})
	t.Run("the figures are those of a count in memory", func(t *testing.T) { demo.CheckAgainstModel(t, scores) })
	t.Run("daily is what daily runs record", demo.CheckDailyRuns)
	t.Run("queries", func(t *testing.T) {
		checkShown(t, regexp.MustCompile(`asof sql .*`).FindString(page))
		want := fmt.Sprintf("value\n%d.00\n", scores.Methods[0].Revenue["free"])
		if got := shell(t, 0, `asof sql "select type1 as value from revenue_by_plan where plan = 'free'" --format csv`); got != want {
			t.Errorf("revenue_by_plan has %q for the free plan, want %q", got, want)
		}
		if got := shell(t, 0, regexp.MustCompile(`asof impact .*`).FindString(page)); !strings.Contains(got, "misplaces") {
			t.Errorf("impact printed:\n%s", got)
		}
	})
	t.Run("lint finds nothing", func(t *testing.T) {
		if got := shell(t, 0, "asof lint 2>&1"); got != "0 findings in 10 nodes\n" {
			t.Error(got)
		}
	})
	t.Run("all mutants die", func(t *testing.T) {
		kinds := map[string]bool{}
		for _, m := range mutate(t, 0, "") {
			kinds[m.Break] = true
			shown := fmt.Sprintf("%s:%d: join to the current version [current-version] caught\n  data tests: none\n  unit tests: %s\n", m.File, m.Line, m.UnitTests)
			if m.Break == "current-version" && (m.DataTests != "" || m.UnitTests == "" || strings.Contains(m.File, "invoices") && !strings.Contains(page, shown)) {
				t.Errorf("the unit test alone should catch this, as docs/demo.md shows: %+v", m)
			}
		}
		if len(kinds) != 6 {
			t.Errorf("the breaks are %v, want all six", kinds)
		}
	})
	t.Run("dbt builds the same figures", func(t *testing.T) {
		if os.Getenv("DBT") == "" {
			t.Skip("set DBT to the executable of dbt-core with dbt-duckdb")
		}
		replay := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(read(t, "README.md"))[1]
		shell(t, 0, `dbt() { "$DBT" "$@"; }`+"\n"+replay)
		if ledgers := shell(t, 0, `asof sql "select count(*) as n from duckdb_tables() where table_name like '%ledger'" --format csv`); ledgers != "n\n0\n" {
			t.Fatal("the database is still the one that asof built")
		}
		if got, err := demo.Score(t.Context()); err != nil || !reflect.DeepEqual(got, scores) {
			t.Errorf("got %v, %v\nwant %v", got.Figures(), err, scores.Figures())
		}
	})
	t.Run("without the unit test the join to the current version survives", func(t *testing.T) {
		const path = "models/marts/unit_tests.yml"
		others := regexp.MustCompile(`(?s)  - name: invoice_gets_the_plan_of_its_time\n.*?\n\n`).ReplaceAllString(read(t, path), "")
		if err := os.WriteFile(path, []byte(others), 0o666); err != nil {
			t.Fatal(err)
		}
		verdicts := map[string]string{}
		for _, m := range mutate(t, 1, "--select fct_invoices") {
			verdicts[m.Break] = m.Verdict
		}
		if verdicts["current-version"] != "survived" {
			t.Errorf("the verdicts are %v", verdicts)
		}
	})
}

type mutant struct {
	File, Break, Verdict string
	Line                 int
	DataTests            string `json:"data_tests"`
	UnitTests            string `json:"unit_tests"`
}

func mutate(t *testing.T, status int, flags string) (mutants []mutant) {
	if err := json.Unmarshal([]byte(shell(t, status, "asof mutate --format json "+flags)), &mutants); err != nil {
		t.Fatal(err)
	}
	return mutants
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// shell returns what a script prints, which must end with the given status.
func shell(t *testing.T, status int, script string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Stderr, command.Env = &stderr, append(os.Environ(), "DO_NOT_TRACK=1")
	stdout, err := command.Output()
	if err != nil && !errors.As(err, new(*exec.ExitError)) || command.ProcessState.ExitCode() != status {
		t.Fatalf("%s: %v, want status %d\n%s%s", script, err, status, stdout, &stderr)
	}
	return string(stdout)
}
