{{/*
What differs, in one read of the source and one full join. A key that the run does
not act on has no outcome, and is only counted.
*/}}
{{define "compare"}}
select
  case
    when not {{.HasKey "s"}} and {{.HasKey "h"}} then
      {{- if or .Partial (eq .Deletes "ignore")}} null{{else}} case when not {{template "was marker" .}} then 'deleted' end{{end}}
    {{- if .IsDated}}
    when {{template "too far ahead" .}} then 'future'
    {{- end}}
    when not {{.HasKey "h"}} or {{template "was marker" .}} then 'new'
    when {{template "changed" .}} then 'changed'
    {{- with .Overwritten}}
    when {{if eq $.Strategy "timestamp"}}{{template "is newer" $}} and {{end}}{{template "one differs" .}} then 'overwritten'
    {{- end}}
    {{- with .Filled}}
    when {{template "one differs" .}} then 'overwritten'
    {{- end}}
  end as outcome,
  {{.HasKey "s"}} as in_source, {{if .FindsByKey}}0 as row_id{{else}}h.row_id{{end}},
  {{.HasKey "h"}} as was_current, {{if .CarriesClosedID}}h.version_id as closed_id, {{end}}
  {{range .Keys}}coalesce(s.{{.Alias}}, h.{{.Alias}}) as {{.Alias}}, {{end}}
  {{- if eq .Deletes "new_record"}}
  {{- range .Columns}}
  case when {{$.HasKey "s"}} then s.{{.Alias}} else h.{{.Alias}} end as {{.Alias}},
  {{- end}}
  {{- else}}
  {{range .Columns}}s.{{.Alias}}, {{end}}
  {{- end}}
  {{- range .Checks}}{{if .Incoming}} s.{{.Alias}},{{end}}{{end}}
  {{if .IsDated}}s.updated_at, s.updated_at_as_given{{else}}{{.UpdatedAt}} as updated_at, {{.UpdatedAtAsGiven}} as updated_at_as_given{{end}}
from ({{template "good source rows" .}}) as s
full join (
  select * from ({{template "versions" .}}) as side
  where is_current{{if .Careful}} and {{template "not skipped" .}}{{end}}
) as h on {{.SameKey "s" "h"}}
{{end}}

{{/* If the source's rows are counted already, its unchanged keys need not be. */}}
{{define "compare known rows"}}
select in_source, 1 as copies, {{join .Carried ", "}}
from ({{template "compare" .}}) as compared
where outcome is not null or not in_source
{{end}}

{{define "good source rows" -}}
{{if .Careful}}select * from ({{template "source rows" .}}) as side
  where {{.HasKey "side"}} and {{template "not skipped" .}}
{{- else}}{{template "source rows" .}}{{end}}
{{- end}}

{{define "was marker"}}{{if .HasMarkers}}h.is_marker{{else}}false{{end}}{{end}}

{{define "changed" -}}
{{if eq .Strategy "timestamp" -}}
  {{template "is newer" .}}
  {{- if .Ignore}} and {{template "a checked column differs" .}}{{end}}
{{- else}}{{template "a checked column differs" .}}{{end}}
{{- end}}

{{define "is newer"}}(s.updated_at {{if .Corrects}}<>{{else}}>{{end}} h.updated_at or h.updated_at is null and s.updated_at is not null){{end}}

{{define "one differs"}}({{range $i, $alias := .}}{{if $i}} or {{end}}s.{{.}} is distinct from h.{{.}}{{end}}){{end}}

{{define "a checked column differs" -}}
({{.ChecksNewColumn}}{{range .Checks}}
      or s.{{.Alias}} is distinct from h.{{.Alias}}{{end}})
{{- end}}

{{define "too far ahead" -}}
s.updated_at > {{.FutureLimit}}{{with .OpenEnd}} or s.updated_at >= {{.}}{{end}}
{{- end}}

{{/*
A key's boundary is the latest start or end of any of its versions. Mostly a change
is later than every time in the table, and then its key's boundary is of no account.
*/}}
{{define "boundaries"}}
select {{range .Keys}}v.{{.Alias}}, {{end}}
  max(case when valid_from is null or valid_to > valid_from then valid_to else valid_from end) as boundary
from ({{template "versions" .}}) as v
join (select distinct {{template "keys" .}} from {{.Differences}} as d where {{template "may be too early" .}}) as d on {{.SameKey "v" "d"}}
group by {{range $i, $key := .Keys}}{{if $i}}, {{end}}v.{{.Alias}}{{end}}
{{end}}

{{define "may be too early" -}}
{{$latest := printf "greatest(%s, %s)" .LastStart .LastEnd -}}
d.outcome is not null and ({{template "wanted start" .}} <= {{$latest}}
  {{- if .RoundsTimes}} or {{.AsText (include "wanted start" .)}} = {{.AsText $latest}}{{end}})
{{- end}}

{{/* When each change happens, and its id. On a first run every row is a change. */}}
{{define "changes"}}
select outcome, copies, was_current, {{template "keys" .}},
  {{range .Columns}}{{.Alias}}, {{end}}{{if .Exists}}row_id, {{if .CarriesClosedID}}closed_id, {{end}}{{end}}starts_at,
  coalesce(updated_at, {{.RunTime}}) as updated_at,
  {{.MD5 (include "version id" .)}} as version_id
from (
{{- if .Exists}}
  select d.*, {{if .Boundaries}}{{template "start" .}}{{else}}{{template "wanted start" .}}{{end}} as starts_at{{if and .Boundaries .RoundsTimes}}, b.boundary{{end}}
  from {{.Differences}} as d
  {{- with .Boundaries}}
  left join {{.}} as b on {{$.SameKey "d" "b"}}
  {{- end}}
  where d.outcome is not null
{{- else}}
  select s.*, case when {{template "too far ahead" .}} then 'future' else 'new' end as outcome,
    1 as copies, false as was_current, coalesce(updated_at, {{.RunTime}}) as starts_at
  from ({{template "good source rows" .}}) as s
{{- end}}
) as dated
{{end}}

{{/* When the old version ends and the new one starts. A deleted key has no updated_at. */}}
{{define "start" -}}
case
      when b.boundary is null or {{template "wanted start" .}} > b.boundary then {{template "wanted start" .}}
      when {{.RunTime}} > b.boundary then {{.RunTime}}
      else {{.NextMicrosecond "b.boundary"}}
    end
{{- end}}

{{define "wanted start" -}}
coalesce({{with .NotBefore}}case when d.outcome = 'new' or d.updated_at > {{.}} then d.updated_at end{{else}}d.updated_at{{end}}, {{.RunTime}})
{{- end}}

{{/* The text that a version's id is the hash of. It is dbt's wherever dbt's is unambiguous, and unlike that of the version before. */}}
{{define "version id" -}}
{{$marks := and .Exists (eq .Deletes "new_record") -}}
{{if $marks}}case when outcome = 'deleted'
    then coalesce(closed_id, {{template "key text" .}}) || '|' || {{.AsText .RunTimeOnTheWall}}
    else {{end -}}
{{template "key text" .}} || '|' ||
    case when starts_at = updated_at
      {{- if and .Boundaries .RoundsTimes}} and {{.AsText "starts_at"}} is distinct from {{.AsText "boundary"}}{{end}}
      then {{.AsText "updated_at_as_given"}} else {{.StartText}} end
{{- if $marks}} end{{end}}
{{- end}}

{{/*
A list key with a NULL or a | in it gives each part's length too. It leads with a
|, so that it has more of them than any plain key.
*/}}
{{define "key text" -}}
{{if gt (len .Keys) 1 -}}
case when {{range $i, $key := .Keys}}{{if $i}} or {{end}}{{.Alias}} is null or {{$.AsText .Alias}} like '%|%'{{end}}
      then ''{{range .Keys}} || '|' || coalesce({{$.AsText (printf "length(%s)" ($.AsText .Alias))}} || ':' || {{$.AsText .Alias}}, ''){{end}}
      else {{template "plain key text" .}} end
{{- else}}{{template "plain key text" .}}{{end}}
{{- end}}

{{define "plain key text" -}}
{{range $i, $key := .Keys}}{{if $i}} || '|' || {{end}}{{$.AsText .Alias}}{{end}}
{{- end}}

{{define "not skipped" -}}
not exists (select 1 from {{.BadKeys}} as bad where {{.SameKey "bad" "side"}})
{{- end}}
