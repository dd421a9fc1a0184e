package deps

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// git runs the user's own git, which knows their keys, proxies and mirrors.
func git(ctx context.Context, dir string, arguments ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", arguments...)
	command.Dir = dir
	command.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0")
	var complaint strings.Builder
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", arguments[0], err, strings.TrimSpace(complaint.String()))
	}
	return string(output), nil
}

// checkOut leaves the files of one revision in a new folder under parent.
func checkOut(ctx context.Context, parent, url, revision string) (dir string, err error) {
	if strings.HasPrefix(revision, "-") {
		return "", fmt.Errorf("%q is not a revision", revision)
	}
	if dir, err = os.MkdirTemp(parent, "git"); err != nil {
		return "", err
	}
	// A shallow fetch is quick, but cannot find a commit by a short id.
	for _, attempt := range [][][]string{
		{{"init", "--quiet"}, {"fetch", "--quiet", "--depth=1", "--", url, revision}, {"checkout", "--quiet", "FETCH_HEAD"}},
		{{"fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/remotes/origin/*"}, {"checkout", "--quiet", revision, "--"}},
	} {
		for _, arguments := range attempt {
			if _, err = git(ctx, dir, arguments...); err != nil {
				break
			}
		}
		if err == nil {
			return dir, os.RemoveAll(filepath.Join(dir, ".git"))
		}
	}
	return "", err
}

// releases returns a repository's tags that are versions.
func releases(ctx context.Context, url string) ([]*semver.Version, error) {
	listing, err := git(ctx, "", "ls-remote", "--tags", "--refs", "--", url)
	var versions []*semver.Version
	for line := range strings.Lines(listing) {
		_, tag, _ := strings.Cut(strings.TrimSpace(line), "refs/tags/")
		if version, err := semver.NewVersion(tag); err == nil {
			versions = append(versions, version)
		}
	}
	return versions, err
}
