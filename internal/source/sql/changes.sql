{{define "sound events"}}
select * from ({{.Rows}}) where case when {{join .Faults " or "}} then error('asof: a malformed event') else true end
{{end}}

{{define "rows with their operation"}}
select *,
  case when operation_as_given in ('U', 'I') then 'upsert'
    when lower(operation_as_given) in ('u', 'i', 'c', 'r', 'update', 'insert', 'create', 'read', 'upsert') then 'upsert'
    when lower(operation_as_given) in ('d', 'delete') then 'delete'
    when lower(operation_as_given) in ('t', 'truncate') then 'truncate'
    when operation_as_given is null and is_load then 'upsert' end as operation
from (
  select *, {{.Operation}} as operation_as_given
    {{- range $i, $part := .Parts}}{{if $i}} || ' ' ||{{else}},{{end}} {{.}}{{end}}{{if .Parts}} as sequence{{end}}
  from ({{.Rows}})
)
{{end}}

{{/*
A text that sorts bytewise as the position does. Each run of letters and digits has its length
before it, so that 9 comes before 10, and 0/FF before 0/100. A time and a fraction sort as they are.
*/}}
{{define "sortable" -}}
list_transform([{{.}}], lambda v: case
    when v >= '1' and v < ':' and cast(try_cast(v as ubigint) as varchar) = v then {{template "with its length" "v"}}
    when regexp_matches(v, '^\d{4}-\d\d-\d\d') then replace(v, 'T', ' ')
    when regexp_full_match(v, '\d+\.\d+') then {{template "with its length" "ltrim(split_part(v, '.', 1), '0')"}} || rtrim(split_part(v, '.', 2), '0')
    else list_aggregate(list_transform(regexp_extract_all(v, '[0-9A-Za-z]+'), lambda run: {{template "with its length" "ltrim(run, '0')"}}), 'string_agg', ' ') end)[1]
{{- end}}

{{define "with its length"}}chr(64 + cast(least(strlen({{.}}), 61) as integer)) || {{.}}{{end}}

{{/* Since 2001, the number of digits tells seconds from their thousandths, millionths and billionths. */}}
{{define "time or epoch" -}}
list_transform([{{.}}], lambda v: case when contains(v, '-') or not regexp_full_match(v, '\d{10}(\d{3}){0,3}|\d{10}\.\d+') then v
    else cast(make_timestamp(cast(rpad(replace(v, '.', ''), 16, '0') as bigint)) as varchar) end)[1]
{{- end}}

{{/*
What a table held before the log began has the sequence '!', and is ordered by time. DMS dates such a row when it
writes it, which is after the changes that came during the load. So with only times to go by, it stands half a
day earlier: before those changes, and yet after the ones that preceded a reload.
*/}}
{{define "placed events"}}
{{$time := .Names.Time}}{{$text := print "cast(cast(" $time " as timestamp) as varchar)" -}}
select * replace ({{if .WithZone}}timezone('UTC', cast({{$time}} as timestamp)){{else}}cast({{$time}} as timestamp){{end}} as {{$time}}
  {{- if not .ByTime}}{{with .Names.Sequence}}, case when suffix({{.}}, '!') then {{.}} || {{$text}} else {{.}} end as {{.}}{{end}}
  {{- else if .HasLoads}}, case when {{.Names.Sequence}} is null then {{$text}}
    else cast(cast({{$time}} as timestamp) - interval 12 hours as varchar) || '!' end as {{.Names.Sequence}}{{end}})
  {{- if and .ByTime (not .HasLoads)}}, {{$text}} as {{.Names.Sequence}}{{end}}
  {{- if .HasArrival}}, row_number() over () as {{.Names.Arrival}}{{end}}
from ({{.Typed}}) as typed_events
{{end}}
