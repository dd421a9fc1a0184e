package project

import (
	"slices"
	"strings"
	"unicode"

	"asof/internal/project/api"
)

// Compile renders the node's SQL, with the ephemeral models that it reads put before it.
func (s *Scope) Compile() (string, error) {
	if s.node.Err != nil {
		return "", s.node.Err
	}
	if s.node.IsPython {
		return "", s.node.Errorf("%s is a Python model, which asof cannot run; leave it to dbt, and pass --exclude %[1]s", s.node.Name)
	}
	sql, err := s.renderOwn()
	if err != nil {
		return "", err
	}
	var inlined inlining
	if err := inlined.add(s); err != nil {
		return "", err
	}
	s.sql = withCTEs(sql, inlined.ctes)
	return s.sql, nil
}

func (n *Node) cte() api.Relation {
	return api.Relation{Path: api.Parts[string]{2: "__dbt__cte__" + n.Relation.Path[2]}, Kind: "cte", Unquoted: api.Parts[bool]{2: true}}
}

// inlining gathers ephemeral models, each once and after those that it reads.
type inlining struct {
	nodes []*Node
	ctes  []string
}

func (in *inlining) add(s *Scope) error {
	for _, n := range s.ephemerals {
		if slices.Contains(in.nodes, n) {
			continue
		}
		if n.Err != nil {
			return n.Err
		}
		in.nodes = append(in.nodes, n)
		own := s.project.Scope(s.ctx, n, *s.runtime)
		sql, err := own.renderOwn()
		if err == nil {
			err = in.add(own)
		}
		if err != nil {
			return err
		}
		in.ctes = append(in.ctes, " "+n.cte().String()+" as (\n"+sql+"\n)")
	}
	return nil
}

// withCTEs puts common table expressions first in a query's own with clause, or gives it one.
func withCTEs(sql string, ctes []string) string {
	if len(ctes) == 0 {
		return sql
	}
	list, start := strings.Join(ctes, ", "), skipComments(sql)
	rest, hasClause := cutKeyword(start, "with")
	if !hasClause {
		return sql[:len(sql)-len(start)] + "with" + list + " " + start
	}
	rest, _ = cutKeyword(rest, "recursive")
	return sql[:len(sql)-len(rest)] + list + "," + rest
}

// cutKeyword returns what follows the keyword if sql starts with it, and else sql.
func cutKeyword(sql, keyword string) (string, bool) {
	start := skipComments(sql)
	end := strings.IndexFunc(start+" ", func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if !strings.EqualFold(start[:end], keyword) {
		return sql, false
	}
	return start[end:], true
}

// skipComments returns sql from its first word on.
func skipComments(sql string) string {
	for {
		switch sql = strings.TrimLeftFunc(sql, unicode.IsSpace); {
		case strings.HasPrefix(sql, "--"):
			_, sql, _ = strings.Cut(sql, "\n")
		case strings.HasPrefix(sql, "/*"):
			_, sql, _ = strings.Cut(sql[2:], "*/")
		default:
			return sql
		}
	}
}

// IsBlank reports whether sql holds no statement, as a hook often does when it has nothing to do.
func IsBlank(sql string) bool {
	for sql = skipComments(sql); strings.HasPrefix(sql, ";"); {
		sql = skipComments(sql[1:])
	}
	return sql == ""
}
