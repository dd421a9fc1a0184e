{{/*
The two sides of the comparison. Both have the key's parts as k1, k2..., the
source's columns as c1, c2... and checked expressions as x1, x2..., all in the
types that the history will have after the run.
*/}}

{{define "source rows" -}}
select {{if .Careful}}distinct {{end}}{{range .Keys}}{{.Incoming}} as {{.Alias}}, {{end}}
    {{range .Columns}}{{$.Exact .Name .Type}} as {{.Alias}}, {{end}}
    {{- range .Checks}}{{if .Incoming}}{{.Incoming}} as {{.Alias}}, {{end}}{{end}}
    {{range .Passed}}{{.}}, {{end}}{{with .SeenAt}}{{.}} as seen_at, {{end}}{{.UpdatedAt}} as updated_at, {{.UpdatedAtAsGiven}} as updated_at_as_given
  from (
    select {{range $i, $column := .Columns}}{{if $i}}, {{end}}{{.Incoming}} as {{.Name}}{{with .AsBefore}}, {{.}}{{end}}{{end}}{{with .SeenAt}}, {{.}}{{end}}{{range .Passed}}, {{.}}{{end}}
    from (
{{.Source}}
    ) as source
  ) as typed
{{- end}}

{{/* A stored row without a key cannot be continued, and is left as it is. */}}
{{define "versions" -}}
select {{range .Keys}}{{.Stored}} as {{.Alias}}, {{end}}
    {{range .Columns}}{{$.Exact .Name .Type}} as {{.Alias}}, {{end}}
    {{- range .Checks}}{{if .Stored}}{{.Stored}} as {{.Alias}}, {{end}}{{end}}
    {{$.Own}}row as row_id, {{$.Own}}id as version_id, {{$.Own}}updated_at as updated_at,
    {{$.Own}}from as valid_from, {{$.Own}}to as valid_to, {{$.Own}}marker as is_marker,
    {{$.Own}}current and ({{range $i, $key := .Keys}}{{if $i}} or {{end}}{{.Stored}} is not null{{end}}) as is_current
  from (
    select {{range .Columns}}{{.Stored}} as {{.Name}}, {{end}}
      {{.StoredRow}} as {{$.Own}}row, {{.StoredID}} as {{$.Own}}id, {{.StoredUpdatedAt}} as {{$.Own}}updated_at,
      {{.Validity.From}} as {{$.Own}}from, {{.Validity.To}} as {{$.Own}}to,
      {{.Validity.IsMarker}} as {{$.Own}}marker, {{.IsCurrent}} as {{$.Own}}current
    from {{or .NoHistory .History}} as t
  ) as typed
{{- end}}

{{define "keys"}}{{range $i, $key := .Keys}}{{if $i}}, {{end}}{{.Alias}}{{end}}{{end}}

{{define "key is null"}}{{range $i, $key := .Keys}}{{if $i}} and {{end}}{{.Alias}} is null{{end}}{{end}}
