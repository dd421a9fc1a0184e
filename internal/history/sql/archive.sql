{{define "extract times"}}
select {{.Time}}, count(*)
from (
{{.Source}}
) as source
group by 1
order by 1
{{end}}

{{/*
Of an archive's extracts after the first, just the rows that are not as in the extract
before, and a row for each key that the next one lacks. One sort finds both.
*/}}
{{define "later observations"}}
select {{template "keys" .}}, is_gone,
  case when is_gone then seen_after else seen_at end as seen_at, case when is_gone then seen_at else seen_before end as seen_before,
  case when not is_gone then updated_at end as updated_at, {{.AsText "updated_at_as_given"}} as as_given,
  case when is_gone then null when conflicts then 'conflict' when {{template "key is null" .}} then 'null'
    when {{template "too far ahead" .}} then 'future' end as fault
  {{- range .Columns}}, {{.Alias}}{{end}}{{range .Checks}}{{if .Incoming}}, {{.Alias}}{{end}}{{end}}
from (
  select * from (
    select s.*, e.seen_before, e.seen_after, e.future_limit,
      lag(e.place) over by_key = e.place and (false{{range .Columns}} or {{.Alias}} is distinct from lag({{.Alias}}) over by_key{{end}}) as conflicts,
      e.place > 0 and (coalesce(lag(e.place) over by_key, -1) < e.place - 1 or {{template "key is null" .}}
        {{- range .Telling}} or {{.}} is distinct from lag({{.}}) over by_key{{end}}) as is_news,
      {{if and .RecordsDeletes (not .Partial)}}e.seen_after is not null and coalesce(lead(e.place) over by_key, e.place + 2) > e.place + 1{{else}}false{{end}} as goes
    from ({{template "source rows" .Archive}}) as s
    join (values {{join .Extracts ", "}}) as e (place, seen_at, seen_before, seen_after, future_limit) on e.seen_at = s.seen_at
    window by_key as (partition by {{template "keys" .}} order by e.place)
  ) as compared
  where is_news or goes or conflicts
) as s
cross join (values (false), (true)) as sides (is_gone)
where case when is_gone then goes else is_news or conflicts end
{{end}}

{{define "faults"}}
select fault, {{.AsText (.OnTheWall "seen_at")}}, {{template "key for people" .}}
from {{.Later}} where fault is not null
order by seen_at, fault, {{template "keys" .}}
limit 5
{{end}}
