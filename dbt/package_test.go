package dbt_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"golang.org/x/tools/txtar"

	"asof/internal/cli"
	"asof/internal/engine/postgres/pgtest"
)

// TestMain lets the test's binary stand in for asof.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_ASOF") != "" {
		os.Exit(cli.Main())
	}
	m.Run()
}

// TestPackage builds one project with asof, which has no copy of the package on disk, and with the dbt that DBT names.
func TestPackage(t *testing.T) {
	for _, adapter := range []string{"duckdb", "postgres"} {
		for tool, program := range map[string]string{"asof": os.Args[0], "dbt": os.Getenv("DBT")} {
			t.Run(tool+" on "+adapter, func(t *testing.T) {
				if program == "" {
					t.Skip("set DBT to the executable of dbt-core with dbt-duckdb and dbt-postgres")
				}
				t.Parallel()
				dir := writeProject(t, adapter)
				run := func(mayFail bool, args ...string) {
					command := exec.CommandContext(t.Context(), program, args...)
					command.Dir, command.Env = dir, append(os.Environ(), "RUN_AS_ASOF=1", "DO_NOT_TRACK=1", "TZ=UTC")
					if output, err := command.CombinedOutput(); err != nil && !mayFail {
						t.Fatalf("%v: %v\n%s", args, err, output)
					}
				}
				if tool == "dbt" {
					run(false, "deps")
				}
				run(false, "build", "--vars", "{day: 1}", "--select", "+customers", "+renamed", "--indirect-selection", "empty")
				run(false, "build", "--vars", "{day: 2}", "--exclude-resource-type", "test")
				run(true, "test", "--vars", "{day: 2}")
				checkVerdicts(t, filepath.Join(dir, "target", "run_results.json"))
			})
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeProject(t *testing.T, adapter string) string {
	dir := t.TempDir()
	archive, err := txtar.ParseFile("testdata/shop.txtar")
	must(t, err)
	here, err := os.Getwd()
	must(t, err)
	target := "{type: duckdb, path: shop.duckdb}"
	if adapter == "postgres" {
		server := pgtest.Start(t)
		target = fmt.Sprintf("{type: postgres, host: 127.0.0.1, port: %d, user: postgres, password: %q, dbname: postgres, schema: shop}", server.Port, server.Password)
	}
	archive.Files = append(archive.Files,
		txtar.File{Name: "profiles.yml", Data: []byte("shop: {target: dev, outputs: {dev: " + target + "}}")},
		txtar.File{Name: "packages.yml", Data: fmt.Appendf(nil, "packages: [{local: %q}]", here)})
	files, err := txtar.FS(archive)
	must(t, err)
	must(t, os.CopyFS(dir, files))
	return dir
}

// checkVerdicts expects a test named wrong_N_ to fail with N rows, and any other to pass.
func checkVerdicts(t *testing.T, path string) {
	var run struct {
		Results []struct {
			ID              string `json:"unique_id"`
			Status, Message string
			Failures        int
		}
	}
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(text, &run))
	if len(run.Results) != 20 {
		t.Errorf("%d tests ran, want 20", len(run.Results))
	}
	for _, result := range run.Results {
		status, failures := "pass", 0
		if wrong := regexp.MustCompile(`\.wrong_(\d)_`).FindStringSubmatch(result.ID); wrong != nil {
			status = "fail"
			failures, _ = strconv.Atoi(wrong[1])
		}
		if result.Status != status || result.Failures != failures {
			t.Errorf("%s: %s with %d failures, want %s with %d: %s", result.ID, result.Status, result.Failures, status, failures, result.Message)
		}
	}
}
