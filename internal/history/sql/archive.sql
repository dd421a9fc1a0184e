{{define "extract times"}}
select {{.Time}}, count(*), {{.Digest}}
from (
{{.Source}}
) as source
group by 1
order by 1
{{end}}

{{/*
Most of an archive repeats itself. So each distinct row is kept once for a block of
extracts, with a bit for each of them that has it. A row that is in every extract from
its first to its last is of interest only at those two.
*/}}
{{define "folded archive" -}}
extracts as (
  select * from (values {{join .Extracts ", "}}) as e (place, block, flag, seen_at, seen_before, seen_after, future_limit)
), folded as (
  select {{template "whole row" .}}, e.block, {{.BitOr "e.flag"}} as flags, min(e.flag) as first_flag, max(e.flag) as last_flag
  from ({{template "source rows" .Archive}}) as s
  join extracts as e on e.seen_at = s.seen_at
  group by {{template "whole row" .}}, e.block
), sightings as (
  select f.*, first_flag as flag from folded as f
  union all
  select f.*, last_flag from folded as f where last_flag > first_flag
  union all
  select f.*, e.flag from folded as f
  join extracts as e on e.block = f.block and e.flag > first_flag and e.flag < last_flag
  where flags <> 2 * last_flag - first_flag and mod(flags, 2 * e.flag) >= e.flag
)
{{- end}}

{{define "whole row" -}}
{{template "keys" .}}{{range .Columns}}, {{.Alias}}{{end}}{{range .Checks}}{{if .Incoming}}, {{.Alias}}{{end}}{{end}}, updated_at, updated_at_as_given
{{- end}}

{{/*
Of an archive's extracts after the first, just the rows that are not as in the extract
before, and a row for each key that the next one lacks.
*/}}
{{define "later observations"}}
with {{template "folded archive" .}}
select {{template "keys" .}}, is_gone,
  case when is_gone then seen_after else seen_at end as seen_at, case when is_gone then seen_at else seen_before end as seen_before,
  case when not is_gone then updated_at end as updated_at, {{.GivenText}} as as_given,
  case when is_gone then null when conflicts then 'conflict' when {{template "key is null" .}} then 'null'
    when {{template "too far ahead" .}} then 'future' end as fault
  {{- range .Columns}}, {{.Alias}}{{end}}{{range .Checks}}{{if .Incoming}}, {{.Alias}}{{end}}{{end}}
from (
  select * from (
    select s.*,
      not was_there and (lag(place) over ({{template "by extract" $}}) = place or lag(stays) over ({{template "by extract" $}})) as conflicts,
      not was_there and place > 0 and (coalesce(lag(place) over ({{template "by extract" $}}), -1) < place - 1 or {{template "key is null" .}}
        {{- range .Telling}} or ({{.}} is distinct from lag({{.}}) over ({{template "by extract" $}})){{end}}) as is_news,
      {{if and .RecordsDeletes (not .Partial)}}not stays and seen_after is not null and coalesce(lead(place) over ({{template "by extract" $}}), place + 2) > place + 1{{else}}false{{end}} as goes
    from (
      select {{template "whole row" .}}, place, seen_at, seen_before, seen_after, future_limit,
        2 * mod(flags, e.flag) >= e.flag as was_there, mod(flags, 4 * e.flag) >= 2 * e.flag as stays
      from sightings as s join extracts as e on e.block = s.block and e.flag = s.flag
    ) as s
  ) as compared
  where is_news or goes or conflicts
) as s
cross join (values (false), (true)) as sides (is_gone)
where case when is_gone then goes else is_news or conflicts end
{{end}}

{{define "by extract"}}partition by {{template "keys" .}} order by place, was_there desc{{end}}

{{define "faults"}}
select fault, {{.WallText "seen_at"}}, {{template "key for people" .}}
from {{.Later}} where fault is not null
order by seen_at, fault, {{template "keys" .}}
limit 5
{{end}}
