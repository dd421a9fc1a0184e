{{/* The position of the first pattern that v matches, or -1. */}}
{{define "pattern of v" -}}
case
  {{- range $i, $pattern := .Patterns}}
  when regexp_full_match(v, {{$pattern}}) then {{$i}}
  {{- end}}
  else -1 end
{{- end}}

{{/* A date that does not exist is text, or a whole number if it is all digits. */}}
{{define "shape of v" -}}
case when pattern not in ({{.Times}}) or {{.AsAnyTime}} is not null then pattern
  when pattern in ({{.WithPoint}}) then 0 else -1 end
{{- end}}

{{define "v has shape" -}}
(v is not null and list_transform([{{template "pattern of v" .Shapes}}], lambda pattern: {{template "shape of v" .Shapes}})[1] in ({{.Indexes}}))
{{- end}}

{{define "survey"}}
with cells as (
  select unnest([{{range $i, $text := .Texts}}{{if $i}}, {{end}}{{$i}}{{end}}]) as position, unnest([{{join .Texts ", "}}]) as v
  from (select * from ({{.Rows}}){{with .Limit}} limit {{.}}{{end}})
),
{{- with .Shapes}}
matched as (select *, {{template "pattern of v" .}} as pattern from cells where v is not null),
shaped as (select *, {{template "shape of v" .}} as shape from matched),
valued as (
  select *,
    case when shape in ({{.Bare}}) then v
      when shape in ({{.WithPoint}}) then lower({{.AsPoint}})
      when shape in ({{.WithComma}}) then lower({{.AsComma}}) end as number,
    case when shape in ({{.Times}}) and contains(v, ':') then {{.AsAnyTime}} end as moment
  from shaped
),
{{- end}}
parts as (
  select *, split_part(split_part(number, 'e', 1), '.', 1) as whole, split_part(split_part(number, 'e', 1), '.', 2) as fraction,
    case when contains(number, 'e') then cast(split_part(number, 'e', 2) as integer) else 0 end as exponent
  from valued
)
select position, shape,
  greatest(0, max(strlen(whole) - (whole ^@ '-' or whole ^@ '+')::integer + exponent)),
  greatest(0, max(strlen(fraction) - exponent)),
  greatest(0, max(case when suffix(fraction, '0') then strlen(rtrim(fraction, '0')) else strlen(fraction) end - exponent)),
  coalesce(bool_or((strlen(number) > 18 or exponent > 0) and try_cast(number as bigint) is null), false),
  bool_or(contains(v, ':')),
  coalesce(bool_or(moment <> date_trunc('day', moment)), false)
from parts
group by position, shape
order by position, shape
{{end}}

{{/* Identical rows count as one. A candidate is a column or a pair of them. */}}
{{define "candidate keys"}}
select position
from (
  select unnest(range({{len .Candidates}})) as position, unnest([{{join .Candidates ", "}}]) as v
  from (select distinct {{range $i, $text := .Texts}}{{if $i}}, {{end}}{{.}} as t{{$i}}{{end}} from ({{.Rows}}))
)
group by position
having count(distinct v) = count(*)
order by position
{{end}}
