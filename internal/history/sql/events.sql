{{/*
From a batch of events to a timeline: each key's events in order, each with the time at which
it takes effect. That depends on the key's events alone, however they came. A fresh event has
no asof_run. A truncate stands under the NULL key, and as 'cleared' among each key's events.
*/}}

{{define "event" -}}
{{join .Row ", "}}, asof_time, asof_sequence, asof_unchanged, asof_arrival, asof_run
{{- end}}

{{define "batch"}}
select {{range .Keys}}case when asof_operation <> 'truncate' then {{.Alias}} end as {{.Alias}}, {{end}}{{join .Row ", "}},
  asof_operation, {{.EventTime}} as asof_time, {{.Bytewise (print "(" .Prefix " || asof_sequence)")}} as asof_sequence,
  nullif(nullif(asof_unchanged, ''), '|') as asof_unchanged, asof_arrival, cast(null as bigint) as asof_run
from ({{template "source rows" .Incoming}}) as incoming
{{end}}

{{define "fault of event" -}}
case when asof_time is null or asof_sequence is null or coalesce(asof_operation, '') not in ('upsert', 'delete', 'truncate') then 'malformed'
    when asof_operation <> 'truncate' and {{template "key is null" .}} then 'null'
    when asof_time > {{.FutureLimit}}{{with .OpenEnd}} or asof_time >= {{.}}{{end}} then 'future' end
{{- end}}

{{define "survey batch"}}
select count(*), count(case when asof_operation = 'truncate' then 1 end),
  count({{template "fault of event" .}}), count(case when false{{range .Keys}} or {{.Alias}} is null{{end}} then 1 end), count(asof_unchanged),
  {{.TimeText "min(asof_time)"}}, {{.TimeText "max(asof_time)"}}, min(asof_sequence), max(asof_sequence)
from {{.Batch}}
{{end}}

{{define "faulty events"}}
select fault, count(*) over (partition by fault), {{template "key for people" .}}
from (select *, {{template "fault of event" .}} as fault from {{.Batch}}) as judged
where fault is not null
order by fault, asof_sequence
limit 5
{{end}}

{{define "lists of omissions"}}
select distinct asof_unchanged from ({{template "known events" .}}) as known where asof_unchanged is not null
{{end}}

{{define "touched keys"}}
select {{template "keys" .}}, min(asof_time) as first_time, min(asof_sequence) as first_sequence
from {{.Batch}} where asof_operation <> 'truncate'
group by {{template "keys" .}}
{{end}}

{{define "open versions"}}
select v.* from ({{template "versions" .Whole}}) as v
join {{.Touched}} as d on {{.SameKey "v" "d"}}
where v.valid_to is null
{{end}}

{{define "keys of d"}}{{range $i, $key := .Keys}}{{if $i}}, {{end}}d.{{.Alias}}{{end}}{{end}}

{{define "revisited keys"}}
{{if .Truncates -}}
select distinct {{template "keys" .}} from (
  select {{template "keys" .}} from {{.Touched}}
  union all
  select {{template "keys" .}} from ({{template "versions" .}}) as versions
  {{- with .Logged}}
  union all
  select {{template "keys" .}} from ({{template "source rows" .}}) as logged where asof_operation <> 'truncate'
  {{- end}}
) as known
where {{.HasKey "known"}}
{{- else -}}
{{/* The table shows the key, or an extract saw it, as late as its first event. */ -}}
select {{template "keys of d" .}} from {{.Touched}} as d join {{.Open}} as v on {{.SameKey "v" "d"}} where v.valid_from >= d.first_time
union
select {{template "keys of d" .}}
from (select * from {{.Touched}} as d where not exists (select 1 from {{.Open}} as v where {{.SameKey "v" "d"}})) as d
join ({{template "versions" .}}) as v on {{.SameKey "v" "d"}}
where v.valid_to >= {{.FirstTime}} and v.valid_to >= d.first_time
{{- with .LastExtract}}
union
select {{template "keys" $}} from {{$.Touched}} where first_time <= {{.}}
{{- end}}
{{- with .Logged}}
{{- /* The log has a later event, by time or by sequence. */}}
union
select {{template "keys of d" .}} from {{$.Touched}} as d
join ({{template "source rows" .}}) as l on {{$.SameKey "l" "d"}}
where l.asof_reach >= {{$.FirstTime}} and l.asof_reach >= d.first_time
{{- if $.MayBeLate}}
union
select {{template "keys of d" .}} from {{$.Touched}} as d
join ({{template "source rows" .}}) as l on {{$.SameKey "l" "d"}}
where {{.Bytewise "l.asof_sequence"}} >= {{$.FirstSequence}} and {{.Bytewise "l.asof_sequence"}} >= d.first_sequence
{{- end}}
union
select {{template "keys of d" .}} from {{$.Touched}} as d
cross join (
  select max(asof_reach) as reach, max({{.Bytewise "asof_sequence"}}) as last_sequence from {{$.Log}}
  where asof_operation = 'truncate'{{if not $.MayBeLate}} and asof_reach >= {{$.FirstTime}}{{end}}
) as l
where l.reach >= d.first_time or l.last_sequence >= d.first_sequence
{{- end}}
{{- if or .Omitted .Remembered}}
{{- /* The open version does not tell enough. */}}
union
select {{template "keys of d" .}} from (
  select *{{range .Omitted}},
    min(case when asof_operation = 'upsert' and (not {{$.LeftOut .Alias}} or {{.Alias}} is not null) then asof_sequence end)
      over (partition by {{template "keys" $}}) as first_told_{{.Alias}}{{end}}
  from {{.Batch}}
) as d
left join (select * from {{.Open}} where not is_marker) as v on {{.SameKey "v" "d"}}
where d.asof_operation = 'upsert' and (false
  {{- range .Omitted}} or {{$.LeftOut .Alias}} and d.{{.Alias}} is null and coalesce(first_told_{{.Alias}} >= d.asof_sequence, true)
    {{- if $.IsVersioned .Column}} and v.valid_from is null{{end}}{{end}}
  {{- range .Remembered}} or v.valid_from is null or {{$c := .Alias}}{{with $.LeftOut $c}}(not {{.}} or d.{{$c}} is not null) and {{end}}(d.{{$c}} is distinct from v.{{$c}}){{end}})
{{- end}}
{{- end}}
{{end}}

{{define "known events" -}}
select {{template "keys" .}}, asof_operation, {{template "event" .}} from {{.Batch}}
  {{- if .Revisited}}
  {{- with .Logged}}
  union all
  select {{template "keys of d" .}}, asof_operation, {{template "event" $}}
  from ({{template "source rows" .}}) as l join {{$.Revisited}} as d on {{$.SameKey "l" "d"}}
  where asof_operation <> 'truncate'
  union all
  select {{range .Keys}}null, {{end}}asof_operation, {{template "event" $}}
  from ({{template "source rows" .}}) as l where asof_operation = 'truncate'
  {{- end}}
  union all
  select {{template "keys of d" .}}, 'cleared', {{template "event" .}}
  from {{.Revisited}} as d cross join (
    select {{template "event" .}} from {{.Batch}} where asof_operation = 'truncate'
    {{- with .Logged}}
    union all
    select {{template "event" $}} from ({{template "source rows" .}}) as l where asof_operation = 'truncate'
    {{- end}}
  ) as truncates
  {{- end}}
{{- end}}

{{/* Of identical events, the logged one stays. Two deletes are the same whatever else they tell of the row. */}}
{{define "distinct events" -}}
select {{template "keys" .}}, asof_operation, {{template "event" .}} from (
    select *, row_number() over (
      partition by {{template "keys" .}}, asof_operation, asof_time, {{.Bytewise "asof_sequence"}}, asof_unchanged
        {{- range .Whole.Columns}}, case when asof_operation = 'upsert'{{with $.LeftOut .Alias}} and not {{.}}{{end}} then {{.Alias}} end{{end}}
      order by asof_run nulls last, asof_arrival desc) as nth
    from ({{template "known events" .}}) as known
  ) as numbered
  where nth = 1
{{- end}}

{{define "by sequence" -}}
partition by {{template "keys" .}} order by {{.Bytewise "asof_sequence"}}
  {{- if .Revisited}}, asof_operation <> 'cleared', asof_run nulls last{{end}}{{if .Careful}}, asof_arrival{{end}}
{{- end}}

{{define "ordered events"}}
select *, row_number() over ({{template "by sequence" .}}) as turn, lag(asof_time) over ({{template "by sequence" .}}) as time_before,
  (lead(asof_time) over ({{template "by sequence" .}}) is distinct from asof_time) as lasts,
  lag(asof_sequence) over ({{template "by sequence" .}}) = asof_sequence
    {{- if .Revisited}} and (lag(asof_operation) over ({{template "by sequence" .}}) = 'cleared') = (asof_operation = 'cleared'){{end}} as is_twin
from ({{if .Careful}}{{template "distinct events" .}}{{else}}{{template "known events" .}}{{end}}) as known
{{end}}

{{/* Those that the next event does not simply follow. Without the rows, this sort takes a fifth of the time. */}}
{{define "overtaken events"}}
select {{template "keys" .}}, asof_sequence, next_time < asof_time or next_sequence = asof_sequence as is_tangled
from (
  select {{template "keys" .}}, asof_sequence, asof_time,
    lead(asof_time) over ({{template "by sequence" .}}) as next_time, lead(asof_sequence) over ({{template "by sequence" .}}) as next_sequence
  from {{.Batch}}
) as compared
where next_time <= asof_time or next_sequence = asof_sequence
{{end}}

{{define "is fresh"}}asof_run is null and asof_operation <> 'cleared'{{end}}

{{define "survey order"}}
select count(case when {{template "is fresh"}} then 1 end), count(case when is_twin then 1 end), count(case when asof_time < time_before then 1 end)
from {{.Ordered}}
{{end}}

{{define "conflicting events"}}
select 'conflict', count(*) over (), {{template "key for people" .}}
from {{.Ordered}} where is_twin and asof_arrival is null and {{template "is fresh"}}
order by asof_sequence
limit 5
{{end}}

{{/*
Events in a row with one time share an instant. Each instant is at its own time, or a microsecond
after the one before if that is later. It takes a relation with the key, turn, asof_time and time_before.
*/}}
{{define "instants" -}}
select *, {{.E.Moved (print "max(" (.E.Moved "asof_time" "-instant") ") over (" (include "in turn" .E) ")") "instant"}} as place
  from (
    select *, count(case when asof_time <> time_before then 1 end) over ({{template "in turn" .E}}) as instant
    from ({{.Of}}) as events
  ) as counted
{{- end}}

{{define "in turn"}}partition by {{template "keys" .}} order by turn rows unbounded preceding{{end}}

{{define "delayed events"}}
select {{template "keys" .}}, turn, asof_time, place from ({{template "instants" .Over "events of keys that run backwards"}}) as placed
where place > asof_time
{{end}}

{{/*
The first of those that the batch delays by more than an hour, which is more than clocks differ, or by more than half a day
if a copy of the table may have taken that long. If one time parts those of most keys from the events that delay them, the
sequence may have begun anew: with the first later event whose sequence is below theirs.
*/}}
{{define "far delayed events"}}
with far as (
  select d.* from {{.Delayed}} as d
  cross join (select count(*) as copied from {{.Ordered}} where replace(asof_sequence, '~', '') like '!%') as copies
  where place >= {{.FirstTime}} and place > case when copied > 0 then {{.Moved "asof_time" "43200000000"}} else {{.Moved "asof_time" "3600000000"}} end
), spans as (
  select max(asof_time) as last_time, min(place) as first_place from far group by {{template "keys" .}}
), cut as (
  select last_time, sum(step) over (order by last_time, step rows unbounded preceding) as parted from (
    select last_time, 1 as step from spans where last_time < first_place
    union all
    select first_place, -1 from spans where last_time < first_place
  ) as edges
  order by parted desc, last_time
  limit 1
), reached as (
  select last_time, max({{.Bytewise "asof_sequence"}}) as last_sequence from {{.Ordered}} join cut on asof_time <= last_time
  where 5 * parted >= 4 * (select count(*) from spans)
  group by last_time
)
select (select count(*) from spans), {{template "key for people" .}}, {{.TimeText "asof_time"}}, {{.TimeText "place"}},
  (select {{.TimeText "min(e.asof_time)"}} from {{.Ordered}} as e join reached on e.asof_time > last_time and {{.Bytewise "e.asof_sequence"}} < last_sequence)
from far
order by far.asof_time, {{range $i, $key := .Keys}}{{if $i}}, {{end}}far.{{.Alias}}{{end}}
limit 1
{{end}}

{{define "events of keys that run backwards"}}
select {{template "keys of d" .}}, turn, asof_time, time_before from {{.Ordered}} as e
join (select distinct {{template "keys" .}} from {{.Ordered}} where asof_time < time_before) as d on {{.SameKey "e" "d"}}
{{end}}

{{define "timeline" -}}
{{if .Delayed}}select e.*, coalesce(d.place, e.asof_time) as place
    from {{.Ordered}} as e left join {{.Delayed}} as d on {{.SameKey "e" "d"}} and d.turn = e.turn
{{- else}}select *, asof_time as place from {{.Ordered}} as e{{end}}
{{- end}}

{{define "former starts"}}
select {{template "keys" .}}, turn, place, asof_operation from ({{template "instants" .Over "logged events"}}) as placed
{{end}}

{{define "logged events"}}
select {{template "keys" .}}, turn, asof_operation, asof_time, lag(asof_time) over (partition by {{template "keys" .}} order by turn) as time_before
from {{.Ordered}} where asof_run is not null
{{end}}

{{/* A key's versions stand until its first fresh event, or until the former start of one that now follows it. */}}
{{define "cuts"}}
{{if .IsExtract}}select {{template "keys" .}}, {{.RunTime}} as cut from {{.Revisited}}
{{- else -}}
select {{template "keys of d" .}}, least(d.first_place, coalesce(min(f.place), d.first_place)) as cut, d.reach
from (
  select {{template "keys of d" .}}, min(case when asof_run is null then turn end) as first_turn,
    min(case when asof_run is null then place end) as first_place, max(place) as reach
  from ({{template "timeline" .}}) as e join {{.Revisited}} as d on {{.SameKey "e" "d"}}
  group by {{template "keys of d" .}}
) as d
left join {{.Formerly}} as f on {{.SameKey "f" "d"}} and f.turn > d.first_turn
where d.first_turn is not null
group by {{template "keys of d" .}}, d.first_place, d.reach
{{- end}}
{{end}}

{{define "first sighting"}}(select min(place) from (select asof_time as place from {{.Ordered}} union all select cut from {{.Cuts}}) as sightings){{end}}

{{define "latest event order"}}
select event_order
{{template "from recorded runs" .}}
  and event_order <> ''
order by run desc
limit 1
{{end}}

{{define "earliest late event"}}
select {{.TimeText "min(cut)"}} from {{.Cuts}} as d
left join (select {{template "keys" .}}, max(place) as last_place from {{.Formerly}} group by {{template "keys" .}}) as f on {{.SameKey "f" "d"}}
where {{with .LastExtract}}cut < {{.}} or {{end}}last_place > cut
{{end}}

{{define "fresh events"}}
{{with .E -}}
select {{join $.Values ", "}}, asof_operation, asof_time, asof_sequence, asof_unchanged, asof_arrival,
  {{if .Cuts -}}
  case when asof_operation = 'truncate' then (select max(place) from ({{template "timeline" .}}) as timeline) else coalesce(d.reach, place) end
  {{- else}}place{{end}}, cast({{$.Run}} as bigint)
from ({{template "timeline" .}}) as e
{{- with .Cuts}}
left join {{.}} as d on {{$.E.SameKey "e" "d"}}
{{- end}}
where {{template "is fresh"}}
{{- end}}
{{end}}

{{/* A key is overwritten if a Type 1 or 3 column has another value though no version began. */}}
{{define "tally events"}}
select count(case when outcome = 'new' then 1 end), count(case when outcome = 'changed' then 1 end), count(case when outcome = 'deleted' then 1 end),
  count(case when origin = 'new' then 1 end),
  {{- with .Overwritten}}
  (select count(*) from {{$.Rebuilt}} as s join {{$.Stored}} as h on {{$.SameKey "s" "h"}} and h.valid_from = s.starts_at
    where s.ends_at is null and s.origin <> 'new' and {{template "one differs" .}})
  {{- else}} 0{{end}}
from {{.Rebuilt}} where origin in ('new', 'cleared')
{{end}}
