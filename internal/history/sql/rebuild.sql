{{/*
A key is rebuilt from all that was ever observed of it, in order: the versions that are
stored from before the new extracts (phase 0), those extracts (1), and what later runs
saw (2). An observation is a row, or that the key is gone.
*/}}

{{define "observed keys" -}}
select distinct {{template "keys" .}} from ({{template "new observations" .}}) as observed
{{- end}}

{{define "new observations" -}}
select {{template "keys" .}}, {{.RunTime}} as seen_at, {{.Previous}} as seen_before, outcome = 'deleted' as is_gone,
    updated_at, {{.GivenText}} as as_given, {{join .Cells ", "}}
  from (select *{{range .Others}}, {{.Incoming}} as {{.Alias}}{{end}} from {{.Differences}} where outcome is not null) as d
  {{- with .Later}}
  union all
  select {{template "keys" $}}, seen_at, seen_before, is_gone, updated_at, as_given, {{join $.Cells ", "}}
  from (select *{{range $.Others}}, {{.Incoming}} as {{.Alias}}{{end}} from {{.}}) as later
  {{- end}}
{{- end}}

{{define "stored versions"}}
select v.*, lead(valid_from) over (partition by {{range $i, $key := .Keys}}{{if $i}}, {{end}}v.{{.Alias}}{{end}} order by valid_from) as next_from
{{- with .Replay}}
from ({{template "versions to replay" .}}) as v
{{- else}}
from ({{template "versions" .Whole}}) as v
join ({{template "observed keys" .}}) as d on {{.SameKey "v" "d"}}
{{- end}}
{{end}}

{{define "damaged keys"}}
select {{template "key for people" .}}
from (
  select distinct {{template "keys" .}} from {{.Stored}}
  where valid_from is null or valid_to <= valid_from or next_from is not null and (valid_to is null or valid_to > next_from)
) as damaged
order by {{template "keys" .}}
limit 5
{{end}}

{{define "stored boundaries" -}}
select *, valid_from as place, is_marker as is_gone, is_marker as marks from {{.Stored}}
    union all
    select *, valid_to, true, false from {{.Stored}} where valid_to is not null and (next_from is null or next_from > valid_to)
{{- end}}

{{define "observations"}}
  select {{template "keys" .}}, case when {{.Next}} is null or place <= {{.RunTime}} then 0 else 2 end as phase, place, 'stored' as origin,
    is_gone, marks, place as wanted, case when place > {{.RunTime}} and place < {{.Next}} then {{.Next}} else place end as seen_at,
    {{.Nothing}} as seen_before, updated_at, {{.AsText "null"}} as as_given, {{join .Cells ", "}}
  from ({{template "stored boundaries" .}}) as boundaries
  {{- if .Replaces}}
  where place > {{.Through}} or place <= {{.Previous}}
  {{- end}}
  union all
  select {{template "keys" .}}, 1, seen_at, 'new', is_gone, {{.Marks}},
    case when updated_at <= seen_at or updated_at > seen_at and {{.Next}} is null then updated_at else seen_at end, seen_at,
    seen_before, updated_at, as_given, {{join .Cells ", "}}
  from ({{template "new observations" .}}) as observed
  {{- if .IsLate}}
  {{- /* The next whole run is taken to have seen what the table shows for its time. A partial one only witnesses what it may have overwritten. */}}
  {{- $at := or .NextWhole .Next}}
  union all
  select {{range .Keys}}d.{{.Alias}}, {{end}}2, {{$at}}, '{{if .NextWhole}}taken{{else}}witness{{end}}', v.valid_from is null, {{.Marks}}, {{$at}}, {{$at}},
    null, {{if .IsDated}}v.updated_at{{else}}null{{end}}, null{{range .Cells}}, v.{{.}}{{end}}
  from ({{template "observed keys" .}}) as d
  {{if .RecordsDeletes}}left {{end}}join (
    select * from {{.Stored}} where valid_from <= {{$at}} and (valid_to is null or valid_to > {{$at}}) and not is_marker
  ) as v on {{.SameKey "d" "v"}}
  {{- end}}
{{- end}}

{{define "by key"}}partition by {{template "keys" .}} order by phase, place, origin{{end}}

{{/*
Under the timestamp strategy, a row is heard only if it is newer than all since its key came.
Where updated_at can move without a version, the stored one cannot tell that of a later run.
*/}}
{{define "heard" -}}
{{if .Replay}}{{template "observed in events" .Replay}}
{{- else if eq .Strategy "timestamp" -}}
select * from (
    select *, max(case when came then coalesce(updated_at, seen_at) when not is_gone then updated_at end)
      over (partition by {{template "keys" .}}, life order by phase, place, origin rows between unbounded preceding and 1 preceding) as newest
    from (
      select *, coalesce(lag(is_gone) over ({{template "by key" .}}), true) and not is_gone as came,
        count(case when is_gone then 1 end) over ({{template "by key" .}} rows unbounded preceding) as life
      from ({{template "observations" .}}) as observations
    ) as lives
  ) as ranked
  where {{if .Ignore}}origin <> 'new'{{else}}origin = 'stored'{{end}} or is_gone or came or updated_at > newest
{{- else}}{{template "observations" .}}{{end}}
{{- end}}

{{/* An observation counts if it differs from the one before. Stored ones that follow each other have done so. */}}
{{define "counted" -}}
select {{template "keys" .}}, phase, place, origin, is_gone, marks, seen_at, updated_at, as_given, was_gone,
    {{- if .HoldsBack}}
    case when origin = 'new' and not was_gone and wanted <= seen_before then seen_at else wanted end as wanted
    {{- else}} wanted{{end}}
    {{- range .Whole.Columns}}, {{if $.IsLatest .}}latest_{{end}}{{.Alias}} as {{.Alias}}{{end}}
  from (
    select *, coalesce(lag(is_gone) over ({{template "by key" .}}), true) as was_gone, lag(origin) over ({{template "by key" .}}) as origin_before,
      {{- if and (eq .Strategy "timestamp") (not .Ignore)}}
      updated_at is distinct from lag(updated_at) over ({{template "by key" .}}) as differs
      {{- else}}
      false{{range .CheckedBy}}
        or {{with .Origins}}origin {{.}} and {{end}}{{.Alias}} is distinct from lag({{.Alias}}) over ({{template "by key" $}}){{end}} as differs
      {{- end}}
    from (
      select *{{range .Whole.Columns}}{{if $.IsLatest .}},
        {{$.Latest .}} as latest_{{.Alias}}{{end}}{{end}}
      from ({{template "heard" .}}) as heard
    ) as heard
    where origin <> 'witness'
  ) as compared
  where is_gone <> was_gone or not is_gone and differs or origin = 'stored' and coalesce(origin_before, 'stored') in ('stored', 'taken') and (phase = 0 or not is_gone)
{{- end}}

{{/*
Each starts when it wants to if that is past the one before, else when it was seen, else a
microsecond later. Where the one before starts depends on the same rule, hence two rounds.
Events have their starts already.
*/}}
{{define "started" -}}
{{if .Replay}}select *, wanted as starts_at from ({{template "counted" .}}) as counted
{{- else -}}
select *, {{.Moved (print "max(" (.Moved "second_try" "-step") ") over (" (include "by key" .) " rows unbounded preceding)") "step"}} as starts_at
  from (
    select *, case when wanted <= max(first_try) over ({{template "earlier" .}}) then seen_at else wanted end as second_try
    from (
      select *, row_number() over ({{template "by key" .}}) as step,
        case when wanted <= max(wanted) over ({{template "earlier" .}}) then seen_at else wanted end as first_try
      from ({{template "counted" .}}) as counted
    ) as tried
  ) as tried_again
{{- end}}
{{- end}}

{{define "earlier"}}{{template "by key" .}} rows between unbounded preceding and 1 preceding{{end}}

{{/* A version whose start did not move keeps its id. A marker repeats the version that it ends, and one that an event made follows that in its id too. */}}
{{define "rebuilt"}}
{{$own := .MD5 (print (include "key text" .) " || '|' || coalesce(case when starts_at = updated_at then as_given end, " .StartText ")") -}}
select {{template "keys" .}}, origin, seen_at, is_gone, marks, starts_at, lead(starts_at) over ({{template "by key" .}}) as ends_at,
  case when is_gone then 'deleted' when was_gone then 'new' else 'changed' end as outcome,
  case when is_gone and origin <> 'stored' then seen_at else coalesce(updated_at, seen_at) end as updated_at,
  coalesce(stored_id, {{if or .Marks .HasMarkers}}case when is_gone
    then {{.MD5 (print "coalesce(lag(coalesce(stored_id, " $own ")) over (" (include "by key" .) "), " $own ") || '|' || " (.AsText (.OnTheWall "seen_at")))}}
    end, {{end}}{{$own}}) as version_id
  {{- range .Whole.Columns}},
  {{if or $.Marks $.HasMarkers}}case when is_gone and not was_gone then lag({{.Alias}}) over ({{template "by key" $}}) else {{.Alias}} end as {{end}}{{.Alias}}
  {{- end}}
from (
  select s.*, v.version_id as stored_id
  from ({{template "started" .}}) as s
  left join {{.Stored}} as v on {{.SameKey "s" "v"}} and v.is_marker = s.is_gone
    and v.valid_from = {{if .Replay}}case when not s.is_gone or s.origin in ('stored', 'taken') then s.starts_at end{{else}}s.starts_at{{end}}
) as matched
{{end}}

{{define "tally rebuilt"}}
select (select count(*) from {{.Stored}}), (select count(*) from {{.Stored}} where valid_to is null),
  count(*), count(case when ends_at is null then 1 end),
  count(case when {{template "has a time of day" "starts_at"}} or {{template "has a time of day" "ends_at"}}
    or {{template "has a time of day" "updated_at"}} then 1 end),
  (select {{.WallText "min(starts_at)"}} from {{.Rebuilt}} where origin = 'new')
from {{.Rebuilt}} where marks or not is_gone
{{end}}

{{define "tally extracts"}}
select {{.TimeText "seen_at"}}, count(case when outcome = 'new' then 1 end), count(case when outcome = 'changed' then 1 end),
  count(case when outcome = 'deleted' then 1 end)
from {{.Rebuilt}} where origin = 'new'
group by seen_at
{{end}}

{{define "first time after"}}
select {{.TimeText (printf "min(case when valid_from > %s then valid_from when valid_to > %[1]s then valid_to end)" .RunTime)}},
  count(case when valid_from = {{.RunTime}} or valid_to = {{.RunTime}} then 1 end) > 0,
  {{.TimeText (printf "max(case when valid_to < %s then valid_to when valid_from < %[1]s then valid_from end)" .RunTime)}}
from ({{template "versions" .}}) as versions
{{end}}
