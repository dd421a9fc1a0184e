{{/* Nanoseconds are cut off, as when a later file is read against the stored type. PostgreSQL would round them. */}}
{{define "export"}}
copy (
  select {{range $i, $column := .Columns}}{{if $i}}, {{end}}
    {{- if eq .Spelling "bytes"}}'\\x' || hex({{.Cell}})
    {{- else if eq .Spelling "json"}}{{template "escaped" (print "cast(to_json(" .Cell ") as varchar)")}}
    {{- else if eq .Spelling "text"}}{{template "escaped" (print "cast(" .Cell " as varchar)")}}
    {{- else if eq .Spelling "nanoseconds"}}cast(cast({{.Cell}} as varchar) as {{.Type}})
    {{- else}}{{.Cell}}{{end}}{{end}}
  from (
{{.Query}}
  ) as result ({{range $i, $column := .Columns}}{{if $i}}, {{end}}{{.Cell}}{{end}})
) to {{.Path}} (format csv, header false, delimiter '\t', quote '', escape '', nullstr '\N', compression 'none')
{{end}}

{{define "escaped" -}}
replace(replace(replace(replace({{.}}, '\', '\\'), chr(9), '\t'), chr(10), '\n'), chr(13), '\r')
{{- end}}

{{define "import"}}
select {{range $i, $column := .Columns}}{{if $i}}, {{end}}cast(
    {{- if eq .Spelling "bytes"}}unhex({{.Cell}}[4:])
    {{- else if eq .Spelling "time"}}{{template "with its era" .Cell}}
    {{- else if .Spelling}}{{template "unescaped" .Cell}}
    {{- else}}{{.Cell}}{{end}} as {{.Type}}) as {{.Name}}{{end}}
from {{template "cells" .}}
{{end}}

{{/* No dump holds a NUL, so one can stand in for a backslash meanwhile. */}}
{{define "unescaped" -}}
case when contains({{.}}, '\') then replace(replace(replace(replace(replace(replace(replace(replace({{.}}, '\\', chr(0)),
    '\t', chr(9)), '\n', chr(10)), '\r', chr(13)), '\b', chr(8)), '\f', chr(12)), '\v', chr(11)), chr(0), '\') else {{.}} end
{{- end}}

{{define "with its era" -}}
case when suffix({{.}}, ' BC') then regexp_replace({{.}}, '^(\S+)(.*) BC$', '\1 (BC)\2') else {{.}} end
{{- end}}

{{/* The reader skips an empty line unless it means NULL, and with one column that line is an empty text. */}}
{{define "cells" -}}
{{$lone := eq (len .Columns) 1 -}}
{{if $lone}}(select nullif(coalesce(c0, ''), '\N') as c0 from {{end -}}
read_csv({{.Path}}, auto_detect = false, header = false, delim = '\t', new_line = '\n', quote = '', escape = '',
  nullstr = '{{if not $lone}}\N{{end}}', hive_partitioning = false, compression = 'none', max_line_size = {{.LongestRow}},
  columns = { {{- range $i, $column := .Columns}}{{if $i}}, {{end}}{{.Cell}}: 'VARCHAR'{{end -}} })
{{- if $lone}}){{end}}
{{- end}}

{{/* A number of any length gets the narrowest decimal that holds the whole column. */}}
{{define "count digits"}}
select coalesce(max(length(ltrim(split_part({{.Cell}}, '.', 1), '-'))), 0),
  coalesce(max(length(rtrim(split_part({{.Cell}}, '.', 2), '0'))), 0),
  coalesce(bool_and({{.Cell}} not in ('NaN', 'Infinity', '-Infinity')), true)
from {{template "cells" .}}
{{end}}
