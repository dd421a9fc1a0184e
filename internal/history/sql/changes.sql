{{/*
Step one: what differs, in one read of the source and one full join. The result
has a row for each key that the run acts on. All other keys collapse into one
row for each outcome, whose count is all that the guards need of them.
*/}}
{{define "find differences"}}
select outcome, acts, was_current, count(*) as copies
  {{- range .Carried}},
  case when acts then {{.}} end as {{.}}
  {{- end}}
from (select *, outcome not in ('unchanged', 'absent') as acts from ({{template "compare" .}}
) as compared) as flagged
{{- if .DropsUnchanged}}
where outcome <> 'unchanged'
{{- end}}
group by 1, 2, 3{{range $i, $name := .Carried}}, {{$.Position $i 5}}{{end}}
{{end}}

{{define "compare"}}
  select
    case
      when s.present is null then
        {{- if eq .Deletes "ignore"}} 'absent'{{else}} case when h.is_marker then 'absent' else 'deleted' end{{end}}
      when {{template "too far ahead" .}} then 'future'
      when h.present is null or h.is_marker then 'new'
      when {{template "changed" .}} then 'changed'
      {{- with .Overwritten}}
      when {{if eq $.Strategy "timestamp"}}{{template "is newer"}} and {{end}}{{template "one differs" .}} then 'overwritten'
      {{- end}}
      {{- with .Filled}}
      when {{template "one differs" .}} then 'overwritten'
      {{- end}}
      else 'unchanged'
    end as outcome,
    h.present is not null as was_current, h.row_id,
    {{- range .Keys}}
    coalesce(s.{{.Alias}}, h.{{.Alias}}) as {{.Alias}},
    {{- end}}
    {{- if .CarriesClosedID}} h.version_id as closed_id,{{end}}
    {{- if eq .Deletes "new_record"}}
    {{- range .Columns}}
    case when s.present is null then h.{{.Alias}} else s.{{.Alias}} end as {{.Alias}},
    {{- end}}
    {{- else}}
    {{range .Columns}}s.{{.Alias}}, {{end}}
    {{- end}}
    s.updated_at, s.updated_at_as_given
  from ({{template "good source rows" .}}) as s
  full join (
    select * from ({{template "versions" .}}) as side
    where is_current{{if .Careful}} and {{template "not skipped" .}}{{end}}
  ) as h on {{.SameKey "s" "h"}}
{{- end}}

{{define "good source rows" -}}
{{if .Careful}}select * from ({{template "source rows" .}}) as side
  where not ({{template "key is null" .}}) and {{template "not skipped" .}}
{{- else}}{{template "source rows" .}}{{end}}
{{- end}}

{{/* Step two: when each change happens, and its id. On a first run every row is a change. */}}
{{define "date changes"}}
select outcome, acts, was_current, copies, open_versions, {{template "keys" .}},
  {{range .Columns}}{{.Alias}}, {{end}}{{if .Exists}}row_id, {{if .CarriesClosedID}}closed_id, {{end}}{{end}}starts_at,
  coalesce(updated_at, {{.RunTime}}) as updated_at,
  {{.MD5 (include "version id" .)}} as version_id
from (
{{- if .Exists}}
  select d.*, b.open_versions, {{template "start" .}} as starts_at
  from {{.Differences}} as d
  left join ({{template "boundaries" .}}) as b on {{.SameKey "d" "b"}}
{{- else}}
  select s.*, case when {{template "too far ahead" .}} then 'future' else 'new' end as outcome,
    true as acts, false as was_current, 1 as copies, 0 as open_versions,
    coalesce(updated_at, {{.RunTime}}) as starts_at
  from ({{template "good source rows" .}}) as s
{{- end}}
) as dated
{{end}}

{{define "changed" -}}
{{if eq .Strategy "timestamp" -}}
  {{template "is newer"}}
  {{- if .Ignore}} and {{template "a checked column differs" .}}{{end}}
{{- else}}{{template "a checked column differs" .}}{{end}}
{{- end}}

{{define "is newer"}}(s.updated_at > h.updated_at or h.updated_at is null and s.updated_at is not null){{end}}

{{define "one differs"}}({{range $i, $alias := .}}{{if $i}} or {{end}}s.{{.}} is distinct from h.{{.}}{{end}}){{end}}

{{define "a checked column differs" -}}
({{.ChecksNewColumn}}{{range .Checks}}
        or s.{{.Alias}} is distinct from h.{{.Alias}}{{end}})
{{- end}}

{{define "too far ahead" -}}
s.updated_at > {{.FutureLimit}}{{with .OpenEnd}} or s.updated_at >= {{.}}{{end}}
{{- end}}

{{/* A key's boundary is the latest start or end of any of its versions. */}}
{{define "boundaries" -}}
select {{range .Keys}}v.{{.Alias}}, {{end}}
    max(case when v.valid_from is null or v.valid_to > v.valid_from then v.valid_to else v.valid_from end) as boundary,
    count(case when v.is_current then 1 end) as open_versions
  from ({{template "versions" .}}) as v
  join (select * from {{.Differences}} where acts) as d on {{.SameKey "v" "d"}}
  group by {{range $i, $key := .Keys}}{{if $i}}, {{end}}v.{{.Alias}}{{end}}
{{- end}}

{{/* When the old version ends and the new one starts. A deleted key has no updated_at. */}}
{{define "start" -}}
case
      when b.boundary is null then coalesce(d.updated_at, {{.RunTime}})
      when d.updated_at > b.boundary
        {{- with .NotBefore}} and (d.outcome = 'new' or d.updated_at > {{.}}){{end}} then d.updated_at
      when {{.RunTime}} > b.boundary then {{.RunTime}}
      else {{.NextMicrosecond "b.boundary"}}
    end
{{- end}}

{{/* The text that a version's id is the hash of. It is dbt's wherever dbt's is unambiguous. */}}
{{define "version id" -}}
{{$marks := and .Exists (eq .Deletes "new_record") -}}
{{if $marks}}case when outcome = 'deleted'
    then coalesce(closed_id, {{template "key text" .}}) || '|' || {{.AsText .RunTimeOnTheWall}}
    else {{end -}}
{{template "key text" .}} || '|' ||
    case when starts_at = updated_at then {{.AsText "updated_at_as_given"}} else {{.AsText "starts_at"}} end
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
