package cli

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"

	"asof/internal/web"
)

// checkPagePath comes before the work, and lets only an earlier page of asof be replaced.
func checkPagePath(path string) error {
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".html" && extension != ".htm" {
		return wrongCallf("--html is %q; give it a file that ends in .html", path)
	}
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return wrongCallf("--html %s: there is no folder %s", path, filepath.Dir(path))
	}
	if old, err := os.ReadFile(path); err == nil && len(old) > 0 && !web.Wrote(old) {
		return wrongCallf("%s exists, and is no earlier page of asof; choose another file for --html", path)
	}
	return nil
}

// writePage leaves an earlier page as it was if the new one cannot be drawn.
func writePage(path string, draw func(io.Writer) error) error {
	var page bytes.Buffer
	if err := draw(&page); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o666)
}
