// Package selection picks a project's nodes with dbt's selector syntax.
package selection

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"asof/internal/project"
	"asof/internal/suggest"
)

// Request is what a command line selects. Each text may hold several selectors, parted by spaces.
type Request struct {
	Select, Exclude []string
	// Selector names an entry of selectors.yml.
	Selector string
	// Indirect is dbt's rule for the tests that come with a node: eager if empty, cautious, buildable or empty.
	Indirect string
}

type set map[*project.Node]bool

// Apply returns the selected nodes, each after its parents.
func Apply(p *project.Project, request Request) ([]*project.Node, error) {
	s := selector{p, cmp.Or(request.Indirect, "eager")}
	if !slices.Contains([]string{"eager", "cautious", "buildable", "empty"}, s.indirect) {
		return nil, fmt.Errorf("--indirect-selection is %q; choose eager, cautious, buildable or empty", s.indirect)
	}
	chosen, err := s.named(request)
	if chosen == nil && err == nil {
		chosen, err = s.union(request.Select)
	}
	if err != nil {
		return nil, err
	}
	if len(request.Exclude) > 0 {
		excluded, err := selector{p, "eager"}.union(request.Exclude)
		if err != nil {
			return nil, err
		}
		chosen.remove(excluded)
	}
	return slices.DeleteFunc(slices.Clone(p.Nodes), func(n *project.Node) bool { return !chosen[n] }), nil
}

func (s set) remove(other set) {
	maps.DeleteFunc(s, func(n *project.Node, _ bool) bool { return other[n] })
}

func (s set) keep(other set) {
	maps.DeleteFunc(s, func(n *project.Node, _ bool) bool { return !other[n] })
}

type selector struct {
	project  *project.Project
	indirect string
}

func (s selector) where(matches func(*project.Node) bool) set {
	found := set{}
	for _, n := range s.project.Nodes {
		if matches(n) {
			found[n] = true
		}
	}
	return found
}

// union selects everything if it is given nothing, but nothing for a blank text, which an unset shell variable leaves.
func (s selector) union(texts []string) (set, error) {
	words := strings.Fields(strings.Join(texts, " "))
	all := s.where(func(*project.Node) bool { return len(texts) == 0 })
	for _, word := range words {
		var common set
		for part := range strings.SplitSeq(word, ",") {
			found, err := s.find(parseCriterion(part))
			if err != nil {
				return nil, err
			}
			if common == nil {
				common = found
			}
			common.keep(found)
		}
		maps.Copy(all, common)
	}
	if s.indirect != "eager" {
		s.addTests(all) // those that read the nodes of several selectors
	}
	return all, nil
}

// criterion is one selector, such as 2+tag:daily+.
type criterion struct {
	method, value string
	// up and down are how many generations of parents and children come along.
	up, down int
	// withChildrensParents is the @ operator.
	withChildrensParents bool
}

const everyGeneration = math.MaxInt

func parseCriterion(text string) criterion {
	parts := regexp.MustCompile(`(?s)^(@)?(\d*\+)?(?:([\w.]+):)?(.*?)(\+\d*)?$`).FindStringSubmatch(text)
	generations := func(operator string) int {
		if operator == "+" {
			return everyGeneration
		}
		count, _ := strconv.Atoi(strings.Trim(operator, "+")) // no operator gives none
		return count
	}
	return criterion{withChildrensParents: parts[1] != "", up: generations(parts[2]), method: parts[3], value: parts[4], down: generations(parts[5])}
}

func (s selector) find(c criterion) (set, error) {
	matches, err := s.matcher(c.method, c.value)
	if err != nil {
		return nil, err
	}
	found := s.where(matches)
	if len(found) == 0 && !slices.Contains([]string{"resource_type", "test_type"}, c.method) {
		s.project.Warn(fmt.Errorf("%s selects nothing%s", strings.TrimPrefix(c.method+":"+c.value, ":"), s.hint(c)))
	}
	if c.withChildrensParents {
		found = spread(spread(found, children, everyGeneration), parents, everyGeneration)
	}
	above := spread(found, parents, c.up)
	found = spread(found, children, c.down)
	maps.Copy(found, above)
	s.addTests(found)
	return found, nil
}

func parents(n *project.Node) []*project.Node  { return n.Parents }
func children(n *project.Node) []*project.Node { return n.Children }

// addTests adds the tests that read a node of the set, as far as the rule for indirect selection allows.
func (s selector) addTests(to set) {
	readable := maps.Clone(to)
	if s.indirect == "buildable" {
		readable = spread(to, parents, everyGeneration)
	}
	isUnreadable := func(n *project.Node) bool {
		return !readable[n] && (s.indirect != "buildable" || n.Kind != project.Source)
	}
	for n := range spread(to, children, 1) {
		if n.Kind.IsTest() && s.indirect != "empty" && (s.indirect == "eager" || !slices.ContainsFunc(n.Parents, isUnreadable)) {
			to[n] = true
		}
	}
}

func (s selector) hint(c criterion) string {
	var names []string
	for _, n := range s.project.Nodes {
		if n.Kind.IsBuilt() && c.method == "" {
			names = append(names, n.Name)
		}
	}
	return suggest.NearestHint(c.value, names)
}

func spread(from set, next func(*project.Node) []*project.Node, generations int) set {
	reached, front := maps.Clone(from), slices.Collect(maps.Keys(from))
	for ; generations > 0 && len(front) > 0; generations-- {
		var further []*project.Node
		for _, n := range front {
			for _, neighbour := range next(n) {
				if !reached[neighbour] {
					reached[neighbour], further = true, append(further, neighbour)
				}
			}
		}
		front = further
	}
	return reached
}
