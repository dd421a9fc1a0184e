{{/* The stored table before the run. */}}
{{define "census"}}
select count(*), count(case when valid_to is null and {{.HasKey "versions"}} then 1 end), count(case when is_current then 1 end), count(case when is_current and not is_marker then 1 end),
  {{.TimeText "max(valid_from)"}}, {{.TimeText "max(valid_to)"}}
from ({{template "versions" .}}) as versions
{{end}}

{{define "stray end"}}
select
  {{- /* An end that no version starts at and no run can have set is an open end. */}}
  case when last_end > {{.FutureLimit}} and last_end > {{.NextMicrosecond "last_start"}} then {{.TimeText "last_end"}}
    {{- with .FormerOpenEnd}}
    else (select {{$.TimeText "max(valid_to)"}} from ({{template "versions" $}}) as versions where valid_to = {{.}})
    {{- end}} end
from (select {{.LastStart}} as last_start, {{.LastEnd}} as last_end) as latest
{{end}}

{{define "doubled keys" -}}
select {{template "keys" .}}, 'open' as cause, count(*) as copies
from ({{template "versions" .}}) as versions
where is_current
group by {{template "keys" .}}
having count(*) > 1
{{- end}}

{{define "count doubled keys"}}
select count(*) from ({{template "doubled keys" .}}) as doubled
{{end}}

{{/*
The counts of a run, and a count of what hints at bad keys. The last sum needs
no look at the keys that did not change: the join repeats a current version once
for each source row with its key.
*/}}
{{define "tally"}}
{{$keys := or .Differences .Changes -}}
select
  count(case when outcome = 'new' then 1 end),
  count(case when outcome = 'changed' then 1 end),
  count(case when outcome = 'overwritten' then 1 end),
  count(case when outcome = 'deleted' then 1 end),
  count(case when was_current and outcome <> 'overwritten' then 1 end),
  {{- if .MayKeepDates}}
  (select count(*) from {{.Changes}} as c
   where outcome <> 'overwritten' and ({{template "has a time of day" "starts_at"}} or {{template "has a time of day" "updated_at"}}
    {{- with .OpenEnd}} or {{template "has a time of day" .}}{{end}})),
  {{- else}} 0,{{end}}
  count(case when outcome = 'future' or outcome is not null and (copies > 1 or {{template "key is null" .}}) then 1 end)
    + (select count(*) from (
      select 1 as doubled from {{$keys}} as d where outcome is not null group by {{template "keys" .}} having count(*) > 1) as repeated),
  {{- if .Differences}}
  coalesce(max(case when outcome is null and in_source then copies end), 0),
  cast(coalesce(sum(case when outcome is null or was_current then copies end), 0) as bigint),
  count(case when {{template "may be too early" .}} then 1 end)
  {{- else}} 0, 0, 0{{end}}
from {{$keys}} as d
{{end}}

{{define "has a time of day"}}{{.}} <> date_trunc('day', {{.}}){{end}}

{{/* The slow and exact look, taken only after a hint. Identical rows count as one. */}}
{{define "find bad keys"}}
select {{template "keys" .}},
  case when {{template "key is null" .}} then 'null' when count(*) > 1 then 'conflict' else 'future' end as cause,
  count(*) as copies
from ({{template "source rows" .}}) as s
group by {{template "keys" .}}
having {{template "key is null" .}} or count(*) > 1 or count(case when {{template "too far ahead" .}} then 1 end) > 0
{{- if .Exists}}
union all
{{template "doubled keys" .}}
{{- end}}
{{end}}

{{define "bad key examples"}}
select cause, key_count, row_count, example
from (
  select cause, count(*) over (partition by cause) as key_count,
    cast(sum(copies) over (partition by cause) as bigint) as row_count,
    row_number() over (partition by cause order by {{template "keys" .}}) as place,
    {{template "key for people" .}} as example
  from {{.BadKeys}}
) as ranked
where place <= 5
order by cause, place
{{end}}

{{/* How many keys are skipped, and how many current versions, live or not, they hold back. */}}
{{define "count skipped"}}
select (select count(*) from (select distinct {{template "keys" .}} from {{.BadKeys}}) as bad),
  {{- if .Exists}}
  (select count(*) from ({{template "versions" .}}) as side where is_current and not ({{template "not skipped" .}}))
  {{- else}} 0{{end}}
{{end}}

{{define "changed key examples"}}
select {{template "key for people" .Plan}}
from {{.Plan.Differences}}
where outcome {{with .Outcome}}= '{{.}}'{{else}}is not null{{end}}
order by {{template "keys" .Plan}}
limit 5
{{end}}

{{define "key for people" -}}
{{if gt (len .Keys) 1}}'(' || {{end -}}
{{range $i, $key := .Keys}}{{if $i}} || ', ' || {{end}}coalesce({{$.AsText .Alias}}, 'NULL'){{end -}}
{{if gt (len .Keys) 1}} || ')'{{end}}
{{- end}}
