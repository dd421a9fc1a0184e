package build

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"asof/internal/project/api"
	"asof/internal/project/document"
)

// index is one of the config indexes. Its strings are SQL.
type index struct {
	columns, method string
	unique          bool
	config          *document.Value
}

func (j *job) indexes() ([]index, error) {
	var all []index
	if config := j.config.Get("indexes"); j.adapter.lacksIndexes && config.Bool(false) {
		j.project.Warn(config.Errorf("%s has no indexes, so these have no effect", j.adapter.title))
		return nil, nil
	}
	for _, config := range j.config.Get("indexes").Items() {
		i := index{columns: strings.Join(config.Get("columns").Texts(), ", "), unique: config.Get("unique").Bool(false), config: config}
		if i.columns == "" {
			return nil, config.Errorf("an index needs columns, as in {columns: [id], unique: true}")
		}
		if j.adapter.indexMethod != "" {
			i.method = cmp.Or(config.Get("type").Text(), j.adapter.indexMethod)
		}
		all = append(all, i)
	}
	return all, nil
}

func (i index) isLike(other index) bool {
	bare := strings.NewReplacer(`"`, "", " ", "").Replace
	return i.unique == other.unique && strings.EqualFold(i.method, other.method) && strings.EqualFold(bare(i.columns), bare(other.columns))
}

func (j *job) creating(i index) string {
	create, using := "create index", ""
	if i.unique {
		create = "create unique index"
	}
	if i.method != "" {
		using = " using " + i.method
	}
	// The index of the table that this one replaces keeps its name until the commit.
	name := j.session.Quote(api.MD5(fmt.Sprint(j.table(), i.columns, i.method, i.unique, j.project.InvocationID)))
	return fmt.Sprintf("%s if not exists %s on %s%s (%s)", create, name, j.table(), using, i.columns)
}

func (j *job) createIndexes(ctx context.Context) error {
	all, err := j.indexes()
	for _, i := range all {
		if err := j.execUsers(ctx, j.creating(i)); err != nil {
			return i.config.Errorf("cannot create the index: %w", err)
		}
	}
	return err
}
