{{define "create ledger"}}
create table {{.Ledger}} (
  {{- range $i, $field := .Fields}}{{if $i}},{{end}}
  {{.Name}} {{$.Dialect.TypeName .Type}}
  {{- end}}
)
{{end}}

{{define "note run"}}
insert into {{.Ledger}} ({{range $i, $field := .Fields}}{{if $i}}, {{end}}{{.Name}}{{end}})
select run + (select coalesce(max(run), 0) from {{.Ledger}}){{range slice .Fields 1}}, {{.Name}}{{end}}
from (values
  {{- range $i, $row := .Rows}}{{if $i}},{{end}}
  ({{range $i, $field := .}}{{if $i}}, {{end}}{{.Value}}{{end}})
  {{- end}}
) as runs ({{range $i, $field := .Fields}}{{if $i}}, {{end}}{{.Name}}{{end}})
{{end}}

{{define "select entries" -}}
select run, format_version, kind, outcome, run_at, time_zone, settings, source_columns, checksum, reading, detail,
  new_keys + changed_keys + overwritten_keys + unchanged_keys + skipped_keys, skipped_keys, versions, open_versions
{{- end}}

{{/* The recorded runs that are latest in time and written last, the last run that wrote, the last of all, and every erasure. */}}
{{define "present state"}}
{{template "select entries"}}
from {{.Ledger}}
where kind = 'erase' or run in (
  (select run {{template "from recorded runs" .}} order by run_at desc, run desc limit 1),
  (select max(run) {{template "from recorded runs" .}}),
  (select max(run) from {{.Ledger}} where outcome <> 'refused'),
  (select max(run) from {{.Ledger}}))
order by run
{{end}}

{{define "present state in one scan"}}
{{template "select entries"}}
from (
  select *, row_number() over (order by is_recorded desc, run_at desc, run desc) as place_in_time,
    max(case when is_recorded then run end) over () as last_recorded,
    max(case when outcome <> 'refused' then run end) over () as last_written, max(run) over () as last_run
  from (
    select *, outcome in ('created', 'recorded') and run >= max(case when {{template "begins a table"}} then run else 0 end) over () as is_recorded
    from {{.Ledger}}
  ) as runs
) as placed
where kind = 'erase' or is_recorded and place_in_time = 1 or run in (last_recorded, last_written, last_run)
order by run
{{end}}

{{define "run at"}}
{{template "select entries"}}
{{template "from recorded runs" .}}
  and run_at <= {{.Argument}}
order by run_at desc, run desc
limit 1
{{end}}

{{define "run numbered"}}
{{template "select entries"}}
from {{.Ledger}} where run = {{.Argument}}
{{end}}

{{define "run times"}}
select distinct run_at
{{template "from recorded runs" .}}
  {{- with .WholeFrom}}
  and run_at >= {{.}} and detail not like '%"partial":true%'
  {{- end}}
  {{- with .Kind}}
  and kind = '{{.}}'
  {{- end}}
order by 1
{{end}}

{{define "column lists"}}
select source_columns
{{template "from recorded runs" .}}
  {{- with .After}}
  and run_at > {{.}}
  {{- end}}
group by source_columns
order by min(run_at)
{{end}}

{{define "from recorded runs" -}}
from {{.Ledger}}
where outcome in ('created', 'recorded')
  and {{template "is of the present table" .}}
{{- end}}

{{define "is of the present table"}}run >= (select coalesce(max(run), 0) from {{.Ledger}} where {{template "begins a table"}}){{end}}

{{define "begins a table"}}outcome in ('created', 'created, undone'){{end}}

{{define "last source"}}
select source
{{template "from recorded runs" .}}
order by run_at desc, run desc
limit 1
{{end}}
