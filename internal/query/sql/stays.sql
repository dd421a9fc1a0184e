{{/*
A stay that is ongoing has no length yet, and counts only towards the total. Nor has
one that begins at the start of time, as the first does in a stretched dimension.
*/}}
{{define "stays"}}
with stays as (
  select asof_value, is_current,
    case when valid_from > timestamp '1900-01-01' then cast(greatest(0,
      {{.D.Epoch (printf "case when is_current then cast(%s as %s) else %s end" .Now (.D.TypeName .Instant) (.D.Convert "valid_to" .Clock .Instant))}}
      - {{.D.Epoch (.D.Convert "valid_from" .Clock .Instant)}}) as double precision) end as seconds,
    row_number() over (partition by {{template "stay key" .}}, asof_value order by valid_from) = 1 as is_first,
    coalesce(lead(valid_from) over ({{template "by stay" .}}) = valid_to, false) as goes_on,
    lead(asof_value) over ({{template "by stay" .}}) as next_value,
    coalesce(lag(valid_to) over ({{template "by stay" .}}) < valid_from, false) as has_returned
  from (
{{.Stays}}
  ) as merged
),
moves as (
  select false as from_deleted, asof_value, not goes_on as to_deleted, case when goes_on then next_value end as moved_to, is_current, seconds
  from stays
  where not is_current
  union all
  select true, null, false, asof_value, false, null from stays where has_returned
),
lines as (
  select 'value' as kind, asof_value as value, cast(null as varchar) as moved_to, count(case when is_first then 1 end) as keys,
    count(case when is_current then 1 end) as ongoing, {{template "lengths" .}}
  from stays
  group by asof_value
  union all
  select 'move', case when from_deleted then '(deleted)' else asof_value end, case when to_deleted then '(deleted)' else moved_to end, null,
    null, {{template "lengths" .}}
  from moves
  group by from_deleted, asof_value, to_deleted, moves.moved_to
)
select kind, value, moved_to, keys, stays, ongoing, median_seconds, mean_seconds, longest_seconds, total_seconds
from lines
order by kind desc, stays desc, value, moved_to
{{end}}

{{define "by stay"}}partition by {{template "stay key" .}} order by valid_from{{end}}

{{define "stay key"}}{{range $i, $part := .Key}}{{if $i}}, {{end}}{{.SQL}}{{end}}{{end}}

{{define "lengths" -}}
count(*) as stays,
    cast(floor({{.D.Median "case when not is_current then seconds end"}}) as bigint) as median_seconds,
    cast(floor(avg(case when not is_current then seconds end)) as bigint) as mean_seconds,
    cast(floor(max(case when not is_current then seconds end)) as bigint) as longest_seconds,
    cast(floor(sum(seconds)) as bigint) as total_seconds
{{- end}}
