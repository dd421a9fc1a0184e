package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/project"
	"asof/internal/project/document"
)

// externalFile is where dbt-duckdb's external materialization writes a model.
type externalFile struct {
	location, format string
	// options are those of COPY.
	options *document.Value
}

func (j *job) checkExternal() error {
	if j.config.Get("plugin").Bool(false) || j.config.Get("glue_register").Bool(false) {
		return errors.New("asof cannot register an external model through a plugin, which needs dbt-duckdb's Python")
	}
	if format := j.config.Get("format"); !slices.Contains([]string{"", "csv", "parquet", "json"}, format.Text()) {
		return format.Errorf("format is %q; choose csv, parquet or json", format.Text())
	}
	return nil
}

func (j *job) externalFile() (file externalFile, err error) {
	given := j.config.Get("options")
	for _, key := range []string{"format", "delimiter", "location"} {
		if value := j.config.Get(key); value != nil {
			given = given.With(key, value)
		}
	}
	given, err = given.MapTexts(nil, func(text *document.Value) (*document.Value, error) {
		rendered, err := j.scope.Render(text)
		return document.Text(rendered), err
	})
	file.location, file.format = given.Get("location").Text(), given.Get("format").Text()
	if file.location == "" {
		file.location = j.project.Target.Fields.Get("external_root").Text() + "/" + j.place().Name
		if given.Get("partition_by") == nil {
			file.location += "." + cmp.Or(file.format, "parquet")
		}
	}
	if extension := strings.ToLower(strings.TrimPrefix(path.Ext(file.location), ".")); slices.Contains([]string{"csv", "json"}, extension) {
		file.format = cmp.Or(file.format, extension)
	}
	file.format = cmp.Or(file.format, "parquet")
	file.options = given.Without("location").With("format", document.Text(file.format))
	return file, err
}

func (j *job) buildExternal(ctx context.Context) error {
	file, err := j.externalFile()
	if err != nil {
		return err
	}
	return j.transaction(ctx, j.checkContract, func(ctx context.Context) error {
		// The model may read the file that it replaces.
		scratch, createAs := j.session.Scratch(j.place(), "external")
		if err := j.createAs(ctx, createAs, j.result.SQL); err != nil {
			return err
		}
		if err := engine.Scan(ctx, j.session, "select count(*) from "+scratch, &j.result.Rows); err != nil {
			return err
		}
		query := j.readExternal(file)
		if j.result.Rows == 0 { // some formats keep their columns only if there is a row
			if err := j.exec(ctx, "insert into "+scratch+" default values"); err != nil {
				return err
			}
			query += " where false"
		}
		write := fmt.Sprintf("copy %s to %s (%s)", scratch, j.session.Literal(file.location), j.copyOptions(file))
		if err := j.exec(ctx, write, "drop table "+scratch); err != nil {
			return err
		}
		return j.replaceWithView(ctx, query)
	})
}

func (j *job) copyOptions(file externalFile) string {
	var options []string
	for _, option := range file.options.Fields() {
		value := option.Value.Text()
		switch key := strings.ToLower(option.Key); {
		case key == "partition_by":
			value = "(" + strings.Trim(strings.Join(option.Value.Texts(), ", "), "()") + ")"
		case slices.Contains([]string{"delimiter", "quote", "escape", "null"}, key) && !strings.HasPrefix(value, "'"):
			value = j.session.Literal(value)
		}
		options = append(options, option.Key+" "+value)
	}
	return strings.Join(options, ", ")
}

func (j *job) readExternal(file externalFile) string {
	location := file.location
	if partitions := strings.Join(file.options.Get("partition_by").Texts(), ","); partitions != "" {
		location += strings.Repeat("/*", strings.Count(partitions, ",")+2) + "." + file.format
	} else if file.options.Get("per_thread_output").Bool(false) {
		location += "/*." + file.format
	}
	arguments := []string{j.session.Literal(location)}
	for _, option := range j.config.Get(file.format + "_read_options").Fields() {
		value := option.Value.Text()
		if option.Value.IsText() {
			value = j.session.Literal(value)
		}
		arguments = append(arguments, option.Key+" = "+value)
	}
	return fmt.Sprintf("select * from read_%s(%s)", file.format, strings.Join(arguments, ", "))
}

// viewExternalParents serves register_upstream_external_models: a database in
// memory has lost the views of the external models that this run leaves out.
func (r *run) viewExternalParents(ctx context.Context) error {
	for _, n := range r.project.Nodes {
		isSelected := func(n *project.Node) bool { return slices.Contains(r.Nodes, n) }
		if n.Materialized() != "external" || isSelected(n) || !slices.ContainsFunc(n.Children, isSelected) {
			continue
		}
		j := r.newJob(ctx, n)
		file, err := j.externalFile()
		if err == nil {
			_, err = j.open(ctx)
		}
		if err == nil {
			err = r.createSchema(ctx, j.session, schemaOf(n))
		}
		if err == nil {
			err = j.replaceWithView(ctx, j.readExternal(file))
		}
		if err := errors.Join(err, j.close()); err != nil {
			return err
		}
	}
	return nil
}
