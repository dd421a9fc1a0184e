package selection

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"asof/internal/project"
)

type matcher func(*project.Node) bool

func (s selector) matcher(method, value string) (matcher, error) {
	if method == "" {
		method = defaultMethod(value)
	}
	fits := func(text string) bool { return wildcard(value, text) }
	if keys, ok := strings.CutPrefix(method, "config."); ok {
		return s.configMatcher(strings.Split(keys, "."), value), nil
	}
	switch method {
	case "fqn":
		return func(n *project.Node) bool { return n.Kind != project.Source && matchesFQN(n, value) }, nil
	case "tag":
		return func(n *project.Node) bool { return slices.ContainsFunc(n.Tags(), fits) }, nil
	case "path":
		return func(n *project.Node) bool { return n.Package == s.project.Root && matchesPath(n, value) }, nil
	case "file":
		return func(n *project.Node) bool {
			return fits(path.Base(n.Path)) || fits(strings.TrimSuffix(path.Base(n.Path), path.Ext(n.Path)))
		}, nil
	case "package":
		return func(n *project.Node) bool {
			return fits(n.Package.Name) || value == "this" && n.Package == s.project.Root
		}, nil
	case "source":
		return func(n *project.Node) bool { return n.Kind == project.Source && matchesSource(n, value) }, nil
	case "group", "access":
		return s.configMatcher([]string{method}, value), nil
	case "test_name":
		return func(n *project.Node) bool { return n.Generic != nil && fits(n.Generic.Name) }, nil
	case "test_type":
		return func(n *project.Node) bool { return slices.Contains(testTypes(n), value) }, nil
	case "exposure", "metric", "semantic_model", "saved_query", "unit_test":
		return func(n *project.Node) bool {
			return string(n.Kind) == method && (fits(n.Name) || fits(n.Package.Name+"."+n.Name))
		}, nil
	case "resource_type":
		if !slices.Contains(project.Kinds(), project.Kind(value)) {
			return nil, fmt.Errorf("%q is not a resource type; there are %v", value, project.Kinds())
		}
		return func(n *project.Node) bool { return string(n.Kind) == value }, nil
	}
	return nil, fmt.Errorf("asof cannot select by %q; it has fqn, tag, path, file, package, source, resource_type, "+
		"config.KEY, group, access, exposure, test_name and test_type", method)
}

func defaultMethod(value string) string {
	switch {
	case strings.Contains(filepath.ToSlash(value), "/"):
		return "path"
	case slices.Contains([]string{".sql", ".py", ".csv"}, strings.ToLower(path.Ext(value))):
		return "file"
	default:
		return "fqn"
	}
}

func wildcard(pattern, text string) bool {
	matches, _ := path.Match(pattern, text) // a pattern that is not one can still be equal
	return matches || pattern == text
}

func (s selector) configMatcher(keys []string, value string) matcher {
	return func(n *project.Node) bool {
		return slices.ContainsFunc(s.project.FullConfig(n).Get(keys...).Texts(), func(text string) bool {
			return wildcard(value, text) || (text == "True" || text == "False" || keys[0] == "severity") && strings.EqualFold(text, value)
		})
	}
}

// matchesFQN takes a name, or the start of a dotted path with or without its package.
func matchesFQN(n *project.Node, value string) bool {
	if value == n.Name || n.Version != "" && (value == n.Label() || value == n.Name+"_v"+n.Version) {
		return true
	}
	for _, fqn := range [][]string{n.FQN, n.FQN[1:]} {
		if dotted := strings.Join(fqn, "."); strings.HasPrefix(dotted, value+".") || wildcard(value, dotted) {
			return true
		}
	}
	return false
}

// matchesPath takes the node's file, its property file, or a folder above its file.
func matchesPath(n *project.Node, pattern string) bool {
	pattern = path.Clean(filepath.ToSlash(pattern))
	for file := path.Clean(n.Path); ; file = path.Dir(file) {
		if matches, _ := doublestar.Match(pattern, file); matches || pattern == file {
			return true
		}
		if file == path.Dir(file) {
			return pattern == filepath.ToSlash(n.Properties.At().File)
		}
	}
}

func matchesSource(n *project.Node, value string) bool {
	if !strings.Contains(value, ".") {
		return wildcard(value, n.SourceName())
	}
	return wildcard(value, n.Label()) || strings.Count(value, ".") == 2 && wildcard(value, n.Package.Name+"."+n.Label())
}

func testTypes(n *project.Node) []string {
	switch {
	case n.Generic != nil:
		return []string{"generic", "schema", "data"}
	case n.Kind == project.Test:
		return []string{"singular", "data"}
	case n.Kind == project.UnitTest:
		return []string{"unit"}
	default:
		return nil
	}
}
