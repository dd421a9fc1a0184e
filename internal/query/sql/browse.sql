{{/* The rows that a view's filters leave, in its order. A page of them also has their keys. */}}
{{define "view"}}
select {{range $i, $column := .Columns}}{{if $i}}, {{end}}{{$.Quote .Name}}{{end}}
  {{- if .Page.Size}}{{template "key values" .}}{{end}}
{{template "from live versions" .}}{{template "filters" .}}
{{- with .Order}}
order by {{join . ", "}}
{{- end}}{{template "page" .}}
{{end}}

{{define "count view"}}
select count(*) from (select 1 as one {{template "from live versions" .}}{{template "filters" .}} limit {{.Page.Size}}) as counted
{{end}}

{{define "comparison"}}
{{template "sides" .}}
select {{template "change" .}}
  {{- if .Page.Size}}{{range $i, $key := .Keys}}, coalesce(a.k{{$i}}, b.k{{$i}}){{end}}{{end}}
{{template "from differences" .}}{{template "filters" .}}
{{template "by key" .}}{{template "page" .}}
{{end}}

{{/* The keys added, changed and deleted, and then the changes of each column. */}}
{{define "count differences"}}
{{template "sides" .Sides}}
select count(*) - count(a.present), count(case when a.present and b.present then 1 end), count(*) - count(b.present)
  {{- range .Counted}},
  count(case when {{template "column changed" .}} then 1 end)
  {{- end}}
{{template "from differences" .Sides}}
{{end}}

{{define "column changed"}}a.present and b.present and a.c{{.}} is distinct from b.c{{.}}{{end}}

{{/* Each key's latest version among the first .Most that match. */}}
{{define "search"}}
select asof_read, asof_end{{range $i, $column := .Columns}}, c{{$i}}{{end}}{{range $i, $key := .Keys}}, asof_key_{{$i}}{{end}}
from (
  select *, count(*) over () as asof_read, row_number() over (partition by {{template "key names" .}} order by asof_start desc) as asof_place
  from (
    select {{.From}} as asof_start, {{.OnTheWall .To}} as asof_end
      {{- range $i, $column := .Columns}}, {{$.Quote .Name}} as c{{$i}}{{end}}{{template "key values" .}}
    from {{.Table}} as t
    where not {{.IsMarker}}{{template "filters" .}}
    limit {{.Most}}
  ) as matches
) as placed
where asof_place = 1
order by {{template "key names" .}}
{{end}}

{{/* The rows that are stored first are mostly the oldest. A start of 1900 or before stands for "always". */}}
{{define "early start"}}
select {{.OnTheWall "min(started)"}}
from (select {{.From}} as started from {{.Table}} as t limit 200000) as stored_first
where started > timestamp '1900-01-02 00:00:00'
{{end}}

{{define "key values"}}{{range $i, $key := .Keys}}, {{$.Exact .SQL .Type}} as asof_key_{{$i}}{{end}}{{end}}

{{define "key names"}}{{range $i, $key := .Keys}}{{if $i}}, {{end}}asof_key_{{$i}}{{end}}{{end}}

{{define "filters"}}{{range .Filters}} and ({{.}}){{end}}{{end}}

{{define "page"}}{{with .Page.Size}}
offset {{$.Page.Skip}} rows fetch first {{.}} rows only{{end}}{{end}}
