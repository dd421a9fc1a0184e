{{/* An interval has no unit below the millisecond, so the fraction is worked out as a number. */}}
{{define "add microseconds"}}
transform(array[row(cast({{.Time}} as timestamp(6)), {{.Count}})], given -> transform(
  array[cast(substr(cast(given[1] as varchar), -6) as bigint) + given[2]], micros -> cast(
    substr(cast(date_add('second', (micros - (micros % 1000000 + 1000000) % 1000000) / 1000000, given[1]) as varchar), 1, 20)
    || lpad(cast((micros % 1000000 + 1000000) % 1000000 as varchar), 6, '0') as timestamp(6)))[1])[1]
{{end}}

{{/* A kept row is packed into one value, so that the others are grouped by two columns and not by all. A NULL row would still have all its fields. */}}
{{define "sift"}}
{{with .Sieve -}}
select {{.CountBy}}, copies, {{join $.Unpacked ", "}}
from (
  select {{.CountBy}}, case when {{.Keep}} then array[row({{join .Columns ", "}})] end as kept, count(*) as copies
  from (
{{.Query}}
  ) as sifted
  group by 1, 2
)
{{- end}}
{{end}}

{{/* No dump holds a NUL, so one can stand in for a backslash meanwhile. */}}
{{define "split lines"}}
select {{range $i, $column := .Columns}}{{if $i}}, {{end}}{{$cell := printf "nullif(cells[%d], '\\N')" .Place}}cast(
    {{- if eq .Spelling "bytes"}}from_hex(substr({{$cell}}, 4))
    {{- else if eq .Spelling "float"}}regexp_replace(replace({{$cell}}, 'nan', 'NaN'), 'inf$', 'Infinity')
    {{- else if .Spelling}}{{template "unescaped" $cell}}
    {{- else}}{{$cell}}{{end}} as {{.Type}}) as c{{.Place}}{{end}}
from (
  select split(line, chr(9)) as cells
  from (select split('{{.Lines}}', chr(10)) as lines) cross join unnest(trim_array(lines, 1)) as t (line)
)
{{end}}

{{define "unescaped" -}}
replace(replace(replace(replace(replace(replace(replace(replace({{.}}, '\\', chr(0)),
    '\t', chr(9)), '\n', chr(10)), '\r', chr(13)), '\b', chr(8)), '\f', chr(12)), '\v', chr(11)), chr(0), '\')
{{- end}}

{{define "median"}}
transform(array[array_sort(array_agg({{.}}) filter (where {{.}} is not null))],
  sorted -> (sorted[(cardinality(sorted) + 1) / 2] + sorted[cardinality(sorted) / 2 + 1]) / 2)[1]
{{end}}
