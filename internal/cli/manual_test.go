package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

const projectRoot = "../.."

func readPage(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func pagesOfTheManual() []string {
	pages, _ := filepath.Glob(projectRoot + "/docs/*.md")
	return append(pages, projectRoot+"/README.md")
}

func blocksIn(page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// exchange is a command in a page's console block, and the output that follows it there.
type exchange struct{ command, shown string }

func exchangesIn(page string) (exchanges []exchange) {
	for _, block := range blocksIn(page, "console") {
		for _, text := range strings.Split("\n"+block, "\n$ ")[1:] {
			command, shown, _ := strings.Cut(text, "\n")
			exchanges = append(exchanges, exchange{command, shown})
		}
	}
	return exchanges
}

// timeless leaves out what depends on the clock, and the widths that follow from it.
func timeless(output string) string {
	output = regexp.MustCompile(`\([\d.]+ m?s\)|(\d+ \w+ )+so far|still at work after .*\n|─+`).ReplaceAllString(output, "")
	return strings.TrimSpace(regexp.MustCompile(` +`).ReplaceAllString(output, " "))
}

func TestTheReadmeAndTheTutorialPrintWhatTheyShow(t *testing.T) {
	for _, name := range []string{"README.md", "docs/tutorial.md"} {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			exchanges := exchangesIn(readPage(t, filepath.Join(projectRoot, name)))
			if exchanges == nil {
				t.Fatal("the page shows no command")
			}
			var printed strings.Builder
			shell, err := interp.New(interp.Dir(folderWithExamples(t)), interp.Env(expand.ListEnviron("PATH="+os.Getenv("PATH"))), interp.StdIO(nil, &printed, &printed))
			if err != nil {
				t.Fatal(err)
			}
			for _, e := range exchanges {
				script, err := syntax.NewParser().Parse(strings.NewReader(e.command), name)
				if printed.Reset(); err == nil {
					err = shell.Run(t.Context(), script)
				}
				if isRefusal := strings.HasPrefix(e.shown, "asof: "); (err != nil) != isRefusal || timeless(printed.String()) != timeless(e.shown) {
					t.Fatalf("$ %s\nends with the error %v and prints\n%s\nThe page shows\n%s", e.command, err, &printed, e.shown)
				}
			}
		})
	}
}

// folderWithExamples has only the data files, and so nothing that a reader's own run has left.
func folderWithExamples(t *testing.T) string {
	folder := t.TempDir()
	for _, path := range filesLike(projectRoot + "/examples/**/*.csv") {
		within, _ := filepath.Rel(projectRoot, path)
		copied := filepath.Join(folder, within)
		if err := errors.Join(os.MkdirAll(filepath.Dir(copied), 0o700), os.WriteFile(copied, []byte(readPage(t, path)), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestEveryCallInTheManualParses(t *testing.T) {
	for _, path := range pagesOfTheManual() {
		page := readPage(t, path)
		scripts := blocksIn(page, "sh")
		for _, e := range exchangesIn(page) {
			scripts = append(scripts, e.command)
		}
		for _, script := range scripts {
			for _, args := range callsIn(t, script) {
				if _, err := parse(args); err != nil {
					t.Errorf("%s: asof %s: %v", path, strings.Join(args, " "), err)
				}
			}
		}
	}
}

func TestEveryLinkLeadsSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	readme := readPage(t, projectRoot+"/README.md")
	for _, path := range pagesOfTheManual() {
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(readme, "(docs/"+name+")") {
			t.Errorf("the README does not lead to %s", name)
		}
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(readPage(t, path), -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(link[1], filepath.Base(path)))
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchorsIn(readPage(t, target)), link[2]) {
				t.Errorf("%s: the link %s leads nowhere", path, link[0][1:])
			}
		}
	}
}

func anchorsIn(page string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, anchor(heading[1]))
	}
	return anchors
}
