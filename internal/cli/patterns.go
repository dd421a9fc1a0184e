package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// expandPatterns does what the shells of Windows leave to a program. As there, only * and ? are special.
// A name that exists is no pattern.
func expandPatterns(arguments []string) (paths []string, err error) {
	for _, argument := range arguments {
		if _, err := os.Lstat(argument); err == nil || !strings.ContainsAny(argument, "*?") {
			paths = append(paths, argument)
			continue
		}
		matches := filesLike(argument)
		if matches == nil {
			return nil, wrongCallf("no file matches %s", argument)
		}
		paths = append(paths, matches...)
	}
	return paths, nil
}

func filesLike(pattern string) (paths []string) {
	options := []doublestar.GlobOption{doublestar.WithFilesOnly()}
	if runtime.GOOS == "windows" {
		options = append(options, doublestar.WithCaseInsensitive())
	}
	folder, _ := filepath.Split(pattern[:strings.IndexAny(pattern, "*?")])
	rest := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(filepath.ToSlash(pattern[len(folder):]))
	matches, _ := doublestar.Glob(os.DirFS(filepath.Clean(folder)), rest, options...) // with those escaped, no pattern is malformed
	for _, match := range slices.DeleteFunc(matches, isHidden) {
		paths = append(paths, filepath.Join(folder, match))
	}
	slices.Sort(paths)
	return paths
}

// isHidden also knows the file that Excel keeps beside a workbook that is open.
func isHidden(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$")
}
