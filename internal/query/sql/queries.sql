{{define "from live versions" -}}
from {{.Table}} as t
where {{index .Where 0}} and not {{.IsMarker}}
{{- end}}

{{define "log"}}
select {{.OnTheWall .From}}, {{.OnTheWall .To}}, {{.IsMarker}}
  {{- range .Columns}}, {{$.Quote .Name}}{{end}}
from {{.Table}} as t
where {{index .Where 0}}
order by 1
{{end}}

{{/* A version that holds at both times is no difference, so neither side needs it. */}}
{{define "sides" -}}
with asof_earlier as ({{template "side" .}} and {{index .Where 0}} and not {{index .Where 1}}),
asof_later as ({{template "side" .}} and {{index .Where 1}} and not {{index .Where 0}})
{{- end}}

{{define "comparison in two rows"}}
{{template "sides" .}}
select d.change, s.side{{range $i, $column := .Columns}}, s.c{{$i}}{{end}}
  {{- if .Page.Size}}{{range $i, $key := .Keys}}, d.k{{$i}}{{end}}{{end}}
from (
  select {{template "kind of change"}} as change{{range $i, $key := .Keys}}, coalesce(a.k{{$i}}, b.k{{$i}}) as k{{$i}}{{end}}
  {{template "from differences" .}}{{template "filters" .}}
  {{- if .Page.Size}} {{template "by key" .}}{{template "page" .}}{{end}}
) as d
join (select 0 as side, a.* from asof_earlier as a union all select 1, b.* from asof_later as b) as s on
  {{- range $i, $key := .Keys}}{{if $i}} and{{end}} {{$.JoinOrBothNull (print "d.k" $i) (print "s.k" $i)}}{{end}}
order by {{range $i, $key := .Keys}}d.k{{$i}}, {{end}}s.side
{{end}}

{{define "kind of change"}}case when a.present is null then 'added' when b.present is null then 'deleted' else 'changed' end{{end}}

{{define "change" -}}
{{template "kind of change"}}
  {{- range $i, $column := .Columns}}, a.c{{$i}}, b.c{{$i}}{{end}}
{{- end}}

{{define "from differences" -}}
from asof_earlier as a full join asof_later as b on
  {{- range $i, $key := .Keys}}{{if $i}} and{{end}} {{$.JoinOrBothNull (print "a.k" $i) (print "b.k" $i)}}{{end}}
where (a.present is null or b.present is null
  {{- range $i, $column := .Columns}} or a.c{{$i}} is distinct from b.c{{$i}}{{end}})
{{- end}}

{{define "by key" -}}
order by {{range $i, $key := .Keys}}{{if $i}}, {{end}}coalesce(a.k{{$i}}, b.k{{$i}}){{end}}
{{- end}}

{{define "side"}}
  select true as present
    {{- range $i, $key := .Keys}}, {{$.Exact .SQL .Type}} as k{{$i}}{{end}}
    {{- range $i, $column := .Columns}}, {{$.Exact ($.Quote .Name) .Type}} as c{{$i}}{{end}}
  from {{.Table}} as t
  where not {{.IsMarker}}
{{- end}}

{{define "first start"}}
select {{.OnTheWall (print "min(" .From ")")}} from {{.Table}} as t
{{end}}
