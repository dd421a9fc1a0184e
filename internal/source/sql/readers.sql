{{/*
An empty cell is '' and a missing one NULL, so the column past the header's width
shows a cell too many even when that cell is empty. Rows of empty cells are left out.
*/}}
{{define "csv rows"}}
select * from {{template "read_csv" .}}
where case
  {{- with .Header}}
  when c0 = {{index . 0}}{{range $i, $name := .}} and c{{$i}} = {{$name}}{{end}} then error('asof: the header again')
  {{- end}}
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

{{define "parquet files are alike"}}
select count(distinct layout) = 1
from (
  select list(field order by column_id) as layout
  from (select file_name, column_id, struct_pack(*columns(* exclude (file_name))) as field from parquet_schema({{.}}))
  group by file_name
)
{{end}}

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
{{$keys := print "[" (join .Pointers ", ") "]" -}}
select case when quoted = json then json_extract_string(json, {{$keys}})
  else list_transform(list_zip(json_extract_string(json, {{$keys}}), json_extract_string(quoted, {{$keys}})),
    lambda cell: case when cell[1][1] in ('{', '[') then cell[1] else cell[2] end) end as cells
from ({{template "json objects" .}})
{{end}}

{{/* DuckDB reads a fraction as a float. In the copy named quoted, one with more digits than that holds is a string. */}}
{{define "json objects" -}}
select {{with .Member}}unnest(json_extract(json, {{.}})::json[]) as json, unnest(json_extract(quoted, {{.}})::json[]) as quoted{{else}}*{{end}}
from (
  select json::varchar as json, regexp_replace(json, '([^\\:,\[\s]"\s*:\s*)(-?(?:\d{9,}\.\d+|\d+\.\d{7,}))(\s*[,}])', '\1"\2"\3', 'g') as quoted
  from read_json_objects({{.Path}}, format = '{{.Format}}', compression = 'uncompressed',
    maximum_object_size = {{.Largest}}, hive_partitioning = false)
)
{{- end}}

{{define "first row"}}
select n, v
from (select {{or .Number "row_number() over ()"}} as n, {{.Value}} as v from ({{.Rows}}))
where {{.Condition}}
order by n
limit 1
{{end}}
