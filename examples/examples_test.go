package examples_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"asof/dbt"
	"asof/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"asof": func() { os.Exit(cli.Main()) }})
}

// TestSmallExamples runs the commands in each README, the last of which must print what the README shows.
func TestSmallExamples(t *testing.T) {
	for _, name := range []string{"bank", "leads"} {
		readme, err := os.ReadFile(filepath.Join(name, "README.md"))
		if err != nil {
			t.Fatal(err)
		}
		parts := regexp.MustCompile("(?s)```sh\n(.*)\n(asof sql [^\n]*)\n```\n\n```text\n(.*?)```").FindStringSubmatch(string(readme))
		commands, query, want := parts[1], parts[2], parts[3]
		check := func(t *testing.T, commands string) (dir string) {
			t.Parallel()
			dir = copyExample(t, name)
			shell(t, dir, commands)
			if got := shell(t, dir, query); got != want {
				t.Errorf("got\n%s\nand the README shows\n%s", got, want)
			}
			return dir
		}
		t.Run(name, func(t *testing.T) {
			dir := check(t, commands)
			shell(t, dir, "asof lint")
			if mutants := shell(t, dir, "asof mutate"); !strings.Contains(mutants, "caught") {
				t.Errorf("there are no mutants:\n%s", mutants)
			}
		})
		t.Run(name+" under dbt", func(t *testing.T) {
			if os.Getenv("DBT") == "" {
				t.Skip("set DBT to the executable of dbt-core with dbt-duckdb")
			}
			withoutTimes := regexp.MustCompile(` --at \S+`).ReplaceAllString(commands, "")
			check(t, strings.ReplaceAll("asof deps\n"+withoutTimes, "asof ", `"$DBT" `))
		})
	}
}

// copyExample keeps the way from the example to the dbt package.
func copyExample(t *testing.T, name string) string {
	root := t.TempDir()
	dir := filepath.Join(root, "examples", name)
	if err := os.CopyFS(filepath.Join(root, "dbt"), dbt.Files()); err != nil {
		t.Fatal(err)
	}
	// A history that someone's own run left in the example would be continued.
	shell(t, name, `mkdir -p "$0" && cp -R dbt_project.yml packages.yml profiles.yml models seeds snapshots "$0"`, dir)
	return dir
}

func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script}, args...)...)
	command.Dir, command.Stderr, command.Env = dir, &stderr, append(os.Environ(), "DO_NOT_TRACK=1")
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, stdout, &stderr)
	}
	return string(stdout)
}
