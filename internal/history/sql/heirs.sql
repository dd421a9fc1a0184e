{{/*
A change of key is a delete and an upsert with one sequence. What the upsert left out comes from the
deleted key, and is logged with it. A former key is listed until its heir has been served.
*/}}

{{define "former keys"}}
select {{template "keys" .}}, asof_sequence, asof_time from (
  select *, count(*) over (partition by asof_sequence) as keys_deleted from (
    select distinct {{template "keys" .}}, asof_sequence, asof_time from (
      select {{template "keys" .}}, asof_sequence, asof_time from {{.Batch}} where asof_operation = 'delete'
      {{- if and .Logged .MayBeLate}}
      union all
      select {{template "keys" .}}, {{.Bytewise "asof_sequence"}}, asof_time from ({{template "source rows" .Logged}}) as l where asof_operation = 'delete'
      {{- end}}
    ) as deletes
    where asof_sequence in (select asof_sequence from {{.Batch}} where asof_operation = 'upsert' and asof_unchanged is not null and asof_arrival is null)
  ) as paired
) as counted
where keys_deleted = 1
{{end}}

{{/* One that is itself an heir has to inherit first. */}}
{{define "ready former keys" -}}
select * from {{.FormerKeys}} as d where not exists (
    select 1 from {{.Batch}} as e join {{.FormerKeys}} as earlier on earlier.asof_sequence = e.asof_sequence
    where {{.SameKey "e" "d"}} and e.asof_operation = 'upsert' and e.asof_sequence < d.asof_sequence)
{{- end}}

{{define "waiting former keys"}}
select * from {{.FormerKeys}} where asof_sequence not in (select asof_sequence from ({{template "ready former keys" .}}) as ready)
{{end}}

{{define "inherited"}}
select {{template "keys" .}}, asof_operation, asof_time, e.asof_sequence, asof_unchanged, asof_arrival, asof_run
  {{- range $alias := .Row}}, {{with $.LeftOut .}}case when asof_operation = 'upsert' and {{.}} then coalesce(from_{{$alias}}.told, {{$alias}}) else {{$alias}} end as {{end}}{{.}}{{end}}
from {{.Batch}} as e
{{- range .Omitted}}
left join (
  select asof_sequence, told, row_number() over (partition by asof_sequence order by told_by desc nulls last, told_at desc) as age
  from (
    select d.asof_sequence, e.{{.Alias}} as told, e.asof_sequence as told_by, e.asof_time as told_at
    from ({{template "ready former keys" $}}) as d
    join (
      select {{template "keys" $}}, {{.Alias}}, asof_operation, asof_sequence, asof_time, asof_unchanged from {{$.Batch}}
      {{- if $.Logged}}
      union all
      select {{template "keys" $}}, {{.Alias}}, asof_operation, {{$.Bytewise "asof_sequence"}}, asof_time, asof_unchanged from ({{template "source rows" $.Logged}}) as l
      {{- end}}
    ) as e on {{$.SameKey "e" "d"}}
    where e.asof_sequence < d.asof_sequence and asof_operation = 'upsert' and (not {{$.LeftOut .Alias}} or {{.Alias}} is not null)
    union all
    select d.asof_sequence, v.{{.Alias}}, null, v.valid_from
    from ({{template "ready former keys" $}}) as d join ({{template "versions" $}}) as v on {{$.SameKey "v" "d"}}
    where v.valid_from <= d.asof_time
  ) as past
) as from_{{.Alias}} on from_{{.Alias}}.asof_sequence = e.asof_sequence and from_{{.Alias}}.age = 1
{{- end}}
{{end}}
