{{/*
From a timeline of events to the observations that sql/rebuild.sql takes. Before a key's cut, its
stored versions stand (phase 0), and its events are only witnesses of values that no version keeps.
From the cut on (phase 2), events take the place of the versions that they explain. What is
left came from extracts, as does what the table shows for the time of each.
*/}}

{{define "versions to replay"}}
{{with .Open -}}
select v.* from {{.}} as v
{{- with $.Revisited}}
where not exists (select 1 from {{.}} as d where {{$.SameKey "v" "d"}})
union all
{{end}}
{{- end}}
{{- with .Cuts -}}
select v.* from ({{template "versions" $.Whole}}) as v join {{.}} as d on {{$.SameKey "v" "d"}}
{{- end}}
{{end}}

{{define "explained" -}}
select {{template "keys" .}}, place from {{.Formerly}}{{if not .RecordsDeletes}} where asof_operation = 'upsert'{{end}}
    union
    select {{template "keys" .}}, place from ({{template "timeline" .}}) as timeline{{if not .RecordsDeletes}} where asof_operation = 'upsert'{{end}}
{{- end}}

{{/* One that tells has the values of its time. One that does not last gave way to another at the same instant. */}}
{{define "sightings"}}
  select {{range .Keys}}e.{{.Alias}}, {{end}}{{if .Cuts}}case when place < d.cut then 0 else 2 end{{else}}2{{end}} as phase, place, turn,
    {{if .Cuts}}case when place < d.cut then 'witness' when asof_run is not null then 'logged' when asof_operation = 'cleared' then 'cleared' else 'new' end
    {{- else}}{{.AsText "'new'"}}{{end}} as origin,
    asof_operation <> 'upsert' as is_gone, {{.Marks}} as marks, asof_operation = 'upsert' as tells, lasts, asof_unchanged,
    {{join .Row ", "}}
  from ({{template "timeline" .}}) as e
  {{- with .Cuts}}
  left join {{.}} as d on {{$.SameKey "e" "d"}}
  {{- end}}
  where asof_operation {{if .RecordsDeletes}}<> 'truncate'{{else}}= 'upsert'{{end}}{{if .Cuts}} and (asof_run is null or d.cut is not null){{end}}
  {{- with .Overtaken}}
    and not exists (select 1 from {{.}} as o where {{$.SameKey "e" "o"}} and o.asof_sequence = e.asof_sequence)
  {{- end}}
  union all
  {{- if .Cuts}}
  select {{range .Keys}}v.{{.Alias}}, {{end}}case when v.place >= d.cut then 2 else 0 end, v.place, 0, 'stored',
    is_gone, marks, not is_gone and (d.cut is null or x.place is null), true, null, {{template "seen in v" .Over "stored place"}}
  from ({{template "stored boundaries" .}}) as v
  left join {{.Cuts}} as d on {{.SameKey "v" "d"}}
  left join ({{template "explained" .}}) as x on {{.SameKey "v" "x"}} and x.place = v.place
  where d.cut is null or v.place < d.cut or x.place is null{{if .IsExtract}} and v.place <> d.cut{{end}}
  {{- else}}
  select {{template "keys" .}}, 0, valid_from, 0, 'stored', is_marker, is_marker, not is_marker, true, null,
    {{join .Row ", "}}
  from {{.Stored}}
  {{- end}}
  {{- if and .Cuts (or .ExtractTimes .Remembered)}}
  union all
  select {{template "keys of d" .}}, case when s.place < d.cut then 0 else 2 end, s.place, 0,
    case when s.place < d.cut or not s.is_extract then 'witness' else 'taken' end,
    v.valid_from is null, {{.Marks}}, v.valid_from is not null, true, null, {{template "seen in v" .Over "sighted place"}}
  from ({{template "times of extracts" .}}) as s
  join {{.Cuts}} as d on {{.SameKey "s" "d"}}
  {{if .RecordsDeletes}}left {{end}}join (select * from {{.Stored}} where not is_marker) as v
    on {{.SameKey "s" "v"}} and v.valid_from <= s.place and coalesce(v.valid_to, {{.OnTheClock "'9999-12-31'"}}) > s.place
  where not exists (select 1 from ({{template "explained" .}}) as x where {{.SameKey "s" "x"}} and x.place = s.place){{if .IsExtract}} and s.place <> d.cut{{end}}
  {{- end}}
  {{- if .IsExtract}}
  union all
  select {{template "keys" .}}, 2, seen_at, 0, 'new', is_gone, {{.Marks}}, not is_gone, true, null, {{join .Row ", "}}
  from ({{template "new observations" .}}) as s
  where not exists (select 1 from ({{template "explained" .}}) as x where {{.SameKey "s" "x"}} and x.place = s.seen_at)
  {{- end}}
{{end}}

{{define "stored place"}}v.place{{end}}

{{define "sighted place"}}s.place{{end}}

{{/* A version has the latest value of a Type 3 column, and the one before beside it. */}}
{{define "seen in v" -}}
{{if .E.IsDated}}v.updated_at{{else}}null{{end}}
{{- range .E.Cells}}, {{$type3 := $.E.RememberedAs .}}
  {{- if and $type3 (eq $type3.Alias .)}}case when d.cut is not null and {{$.Of}} < v.{{$type3.ChangedAt}} then v.{{$type3.Previous}} else v.{{.}} end
  {{- else}}v.{{.}}{{end}}
{{- end}}
{{- end}}

{{/* The next extract after each event, and the last change of each Type 3 column. */}}
{{define "times of extracts" -}}
{{with .ExtractTimes -}}
select distinct {{template "keys" $}}, x.seen_at as place, true as is_extract
    from (
      select {{template "keys" $}}, place from ({{template "timeline" $}}) as timeline
      {{- if $.IsExtract}} union all select {{template "keys" $}}, cut from {{$.Cuts}}{{end}}
    ) as e
    join (values {{join . ", "}}) as x (seen_at, seen_before) on e.place < x.seen_at and (x.seen_before is null or e.place >= x.seen_before)
{{- end}}
{{- range $i, $column := .Remembered}}{{if or $i $.ExtractTimes}}
    union{{end}}
    select distinct {{template "keys" $}}, {{.ChangedAt}} as place, false as is_extract from {{$.Stored}} where {{.ChangedAt}} is not null
{{- end}}
{{- end}}

{{define "all sightings"}}{{with .Sighted}}select * from {{.}}{{else}}{{template "sightings" .}}{{end}}{{end}}

{{define "as seen"}}partition by {{template "keys" .}} order by place, turn, origin{{end}}

{{/* A value that was left out is that of the last sighting that told it. */}}
{{define "completed sightings" -}}
{{if .Omitted -}}
select {{template "keys" .}}, phase, place, turn, origin, is_gone, marks, tells, lasts
    {{- range $alias := .Row}}, {{with $.LeftOut .}}case when not {{.}} then {{$alias}} when told_{{$alias}} > 0
      then first_value({{$alias}}) over (partition by {{template "keys" $}}, told_{{$alias}} order by place, turn, origin) end as {{end}}{{.}}{{end}}
  from (
    select *{{range .Omitted}},
      count(case when tells and (not {{$.LeftOut .Alias}} or {{.Alias}} is not null) then 1 end)
        over ({{template "as seen" $}} rows unbounded preceding) as told_{{.Alias}}{{end}}
    from ({{template "all sightings" .}}) as sightings
  ) as numbered
{{- else}}{{template "all sightings" .}}{{end}}
{{- end}}

{{define "observed in events"}}
  select {{range .Keys}}s.{{.Alias}}, {{end}}phase, s.place, origin, is_gone, marks, s.place as wanted, s.place as seen_at,
    updated_at, {{.AsText "null"}} as as_given
    {{- range $alias := .Cells}}, {{with and $.Sighted ($.RememberedAs .)}}{{if ne .Alias $alias -}}
    case when d.cut is null then s.{{$alias}} else last_{{.Alias}}.{{if eq .Previous $alias}}value_before{{else}}place{{end}} end as {{else}}s.{{end}}
    {{- else}}{{with $.Recomputed .}}{{.}} as {{else}}s.{{end}}{{end}}{{.}}{{end}}
  from ({{template "completed sightings" .}}) as s
  {{- if .Sighted}}
  left join {{.Cuts}} as d on {{.SameKey "s" "d"}}
  {{- range .Remembered}}
  left join (
    select {{template "keys" $}}, place, value_before, row_number() over (partition by {{template "keys" $}} order by place desc) as age
    from (
      select *, lag({{.Alias}}) over ({{template "as seen" $}}) as value_before, row_number() over ({{template "as seen" $}}) as nth
      from ({{template "completed sightings" $}}) as sightings where tells and lasts
    ) as compared
    where nth > 1 and {{.Alias}} is distinct from value_before
  ) as last_{{.Alias}} on {{$.SameKey "s" (print "last_" .Alias)}} and last_{{.Alias}}.age = 1
  {{- end}}
  {{- end}}
  where lasts
{{- end}}
