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

{{/* The latest run in time, and then the one written last if that is another. */}}
{{define "latest run"}}
select run, format_version, kind, run_at, time_zone, settings, source_columns, checksum, reading,
  new_keys + changed_keys + overwritten_keys + unchanged_keys + skipped_keys, skipped_keys, versions, open_versions
from (
  select *, row_number() over (order by run_at desc, run desc) as by_time, max(run) over () as written_last
  {{template "from recorded runs" .}}
  {{- with .NotAfter}}
  and run_at <= {{.}}
  {{- end}}
) as runs
where by_time = 1{{if not .NotAfter}} or run = written_last{{end}}
order by by_time
{{end}}

{{define "run times"}}
select distinct run_at
{{template "from recorded runs" .}}
  {{- with .ExtractsFrom}}
  and kind = 'extract' and run_at >= {{.}}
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
  and run >= (select coalesce(max(run), 0) from {{.Ledger}} where outcome = 'created')
{{- end}}

{{define "last source"}}
select source
{{template "from recorded runs" .}}
order by run_at desc, run desc
limit 1
{{end}}
