{{/*
An empty cell is '' and a missing one NULL, so the column past the header's width
shows a cell too many even when that cell is empty. Rows of empty cells are left out.
*/}}
{{define "csv rows"}}
select * from {{template "read_csv" .}}
where case
  when c0 >= '!' and c0 < '~' and {{.Overflow}} is null{{range .Unnamed}} and {{.}} = ''{{end}} then true
  when regexp_full_match(concat({{join .Cells ", "}}), '[\s\pZ]*') then false
  when {{.Overflow}} is null{{range .Unnamed}} and regexp_full_match(coalesce({{.}}, ''), '[\s\pZ]*'){{end}} then true
  else error('asof: too many cells') end
{{end}}

{{define "csv reaches its end"}}
select count(*) > 0 from {{template "read_csv" .}} where c0 = {{.EndMark}}
{{end}}

{{define "read_csv" -}}
read_csv({{.Path}}, auto_detect = false, header = false, skip = {{.Skip}}, compression = 'none',
  delim = {{.Separator}}, quote = '"', escape = '"', new_line = '\n', nullstr = chr(1) || chr(2) || chr(1), null_padding = true,
  parallel = {{.Parallel}}, max_line_size = {{.Longest}}, buffer_size = {{.Buffer}}, hive_partitioning = false,
  columns = { {{- range $i, $cell := .Cells}}{{if $i}}, {{end}}{{.}}: 'varchar'{{end -}} })
{{- end}}

{{/* Keys in the order of their first use. */}}
{{define "json keys"}}
select key from (
  select unnest(keys) as key, generate_subscripts(keys, 1) as position, first_row
  from (
    select keys, min(n) as first_row
    from (
      select row_number() over () as n, keys
      from (select case when json ^@ '{' then json_keys(json) else error('asof: not a JSON object') end as keys from ({{template "json objects" .}}))
    )
    group by keys
  )
)
group by key
order by min((first_row, position))
{{end}}

{{define "json rows"}}
select json_extract_string(json, [{{join .Pointers ", "}}]) as cells from ({{template "json objects" .}})
{{end}}

{{/* DuckDB reads a fraction as a float, so one with more digits than that holds is put in quotes first. */}}
{{define "json objects" -}}
select {{with .Member}}unnest(json_extract(json, {{.}})::json[]) as {{end}}json
from (
  select regexp_replace(json, '([^\\:,\[\s]"\s*:\s*)(-?(?:\d{9,}\.\d+|\d+\.\d{7,}))(\s*[,}])', '\1"\2"\3', 'g') as json
  from read_json_objects({{.Path}}, format = '{{.Format}}', compression = 'uncompressed',
    maximum_object_size = {{.Largest}}, hive_partitioning = false)
)
{{- end}}

{{define "first row"}}
select asof_n, coalesce(v, '')
from (select *, {{.Value}} as v from (select row_number() over () as asof_n, * from ({{.Rows}})))
where {{.Condition}}
order by asof_n
limit 1
{{end}}
