{{define "result"}}
select {{range $i, $name := .Columns}}{{if $i}}, {{end}}{{$.D.Quote $name}}{{end}}
from {{.From}}
{{- if and .Ordered .Order}}
order by {{.Order}}
{{- end}}
{{end}}

{{define "build"}}
{{with .CreateSchema}}{{.}};{{end}}
create {{.Kind}} {{.Built}} as
{{.Query}}
{{end}}

{{define "put in place"}}
{{range .SetAside}}{{.SQL}};{{end}}
{{with .Old}}drop {{$.OldKind}} {{.}};{{end}}
comment on {{.Kind}} {{.Built}} is {{.Comment}};
{{.Rename}}
{{- range .Restore}};
{{.SQL}}{{end}}
{{end}}

{{define "copy to parquet"}}
copy (
{{.Query}}
) to {{.Path}} (format parquet, use_tmp_file false, preserve_order false)
{{end}}
