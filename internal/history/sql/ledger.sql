{{define "create ledger"}}
create table {{.Ledger}} (
  {{- range $i, $field := .Fields}}{{if $i}},{{end}}
  {{.Name}} {{$.Dialect.TypeName .Type}}
  {{- end}}
)
{{end}}

{{define "note run"}}
insert into {{.Ledger}} ({{range $i, $field := .Fields}}{{if $i}}, {{end}}{{.Name}}{{end}})
select {{range $i, $field := .Fields}}{{if $i}}, {{end}}{{.Value}}{{end}}
from {{.Ledger}}
{{end}}

{{define "latest run"}}
select format_version, run_at, time_zone, settings, source_columns, checksum, reading,
  skipped_keys, versions, open_versions
{{template "from recorded runs" .}}
  {{- with .NotAfter}}
  and run_at <= {{.}}
  {{- end}}
order by run_at desc, run desc
limit 1
{{end}}

{{define "column lists"}}
select source_columns
{{template "from recorded runs" .}}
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
