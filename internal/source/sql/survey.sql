{{/* The position of v's shape, or -1. A date that does not exist has none. */}}
{{define "shape of v" -}}
case
  {{- range .}}
  when regexp_full_match(v, {{.Literal}}){{with .AsTime}} and {{.}} is not null{{end}} then {{.Index}}
  {{- end}}
  else -1 end
{{- end}}

{{define "survey"}}
with cells as (
  select distinct unnest([{{range $i, $text := .Texts}}{{if $i}}, {{end}}{{$i}}{{end}}]) as position, unnest([{{join .Texts ", "}}]) as v
  from (select * from ({{.Rows}}){{with .Limit}} limit {{.}}{{end}})
),
shaped as (select *, {{template "shape of v" .Shapes}} as shape from cells where v is not null),
valued as (
  select *,
    case when shape = 0 then v {{range .Shapes}}{{if .Number}}
      when shape = {{.Index}} then lower({{template "as number" (.Reading "v")}}){{end}}{{end}}
    end as number,
    case shape {{range .Shapes}}{{if .AsTime}}
      when {{.Index}} then {{.AsTime}}{{end}}{{end}}
    end as moment
  from shaped
),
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
{{define "distinct values"}}
select count(*){{range .Candidates}}, count(distinct {{.}}){{end}}
from (select distinct {{range $i, $text := .Texts}}{{if $i}}, {{end}}{{.}} as t{{$i}}{{end}} from ({{.Rows}}))
{{end}}
