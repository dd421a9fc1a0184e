{{/* One row for each value of a file, so that a row's number tells its line. A tombstone has the op '-'. */}}
{{define "debezium envelopes"}}
select case when is_tombstone then '-' else e.op end as op,
  case when e.op = 'd' then e.before else e.after end as "row", case when e.op = 'u' then e.before end as former,
  coalesce(nullif(try_cast(e.source.ts_us as bigint), 0), nullif(try_cast(e.source.ts_usec as bigint), 0),
    try(nullif(try_cast(e.source.ts_ms as bigint), 0) * 1000),
    case when coalesce(e.source.ts_ms, '0') = '0' then try(try_cast(e.ts_ms as bigint) * 1000) end) as microseconds,
  {{template "debezium position" .}} as position, e.op = 'r' and e.source.snapshot is distinct from 'incremental' as is_copy,
  coalesce(e.source.db || '.', '') || coalesce(e.source."schema" || '.', '') || e.source."table" as source_table, fields
from (
  select case when whole.payload is null then {'op': whole.op, 'before': whole.before, 'after': whole.after, 'ts_ms': whole.ts_ms, 'source': whole.source}
      else whole.payload end as e,
    list_filter(whole."schema".fields, lambda part: part.field in ('after', 'before'))[1].fields as fields,
    case when whole.op is null and whole.payload is null then json = 'null' or json_type(json, '$.payload') = 'NULL' end as is_tombstone
  from (
    select json, from_json(json, {{.Structure}}) as whole
    from read_json_objects({{.Path}}, format = '{{.Format}}', compression = 'uncompressed', maximum_object_size = {{.Largest}}, hive_partitioning = false)
  )
)
{{end}}

{{/*
A row that a snapshot read has the position at which the snapshot began, and comes before the events at that
position. On PostgreSQL, a transaction that was under way then has a lower lsn, but follows a later commit.
MySQL spells no position as an empty file and 0.
*/}}
{{define "debezium position" -}}
{{$last := "try_cast(split_part(e.source.\"sequence\", '\"', 2) as ubigint)"}}{{$lsn := "try_cast(e.source.lsn as ubigint)" -}}
{{if .IsLSN -}}
case when e.op = 'r' then {{template "number with its length" $lsn}} || '!'
    when not starts_with(e.source."sequence", '[null') and {{$last}} > {{$lsn}} then {{template "number with its length" $last}} || {{template "number with its length" $lsn}}
    else {{template "number with its length" $lsn}} || '~' end
{{- else if .Position -}}
nullif(concat_ws(' '{{range .Position}}, {{template "sortable" (print "e.source." .)}}{{end}}), '')
    || case when e.source.{{index .Position 0}} = '' then null when e.op = 'r' then '!' else '~' end
{{- else}}cast(null as varchar){{end}}
{{- end}}

{{define "number with its length"}}{{template "with its length" (print "cast(" . " as varchar)")}}{{end}}

{{define "debezium tables"}}
select distinct source_table from {{.}} where source_table is not null order by 1
{{end}}

{{define "debezium schemas"}}
select cast(hash(fields) as varchar), cast(fields as varchar) from {{.}} where fields is not null group by fields order by min(rowid)
{{end}}

{{/* Each way in which rows are laid out, and whether one of them may lack a value. json_structure is too slow for every row. */}}
{{define "debezium layouts"}}
select cast(json_structure(min("row")) as varchar), bool_or(false{{range .Marks}} or contains("row", {{.}}){{end}})
from {{.Table}} where "row" ^@ '{' and op in ('c', 'r', 'u', 'd')
group by json_keys("row"), json_type("row", '$.*'), case when contains("row", '":{') then json_structure("row") end
order by bool_and(op = 'd'), min(rowid)
{{end}}

{{/* An update that changes the key is a delete too. */}}
{{define "debezium rows"}}
select n, op, is_row, microseconds, position, is_copy, schema_id,
  case when op in ('c', 'r', 'u') then 'upsert' when op = 'd' then 'delete' when op = 't' then 'truncate' end as operation
  {{- range $i, $_ := .Pointers}}, cells[{{$i}} + 1] as v{{$i}}{{end}}
from (
  select rowid + 1 as n, op, "row" ^@ '{' as is_row, microseconds, position, is_copy, hash(fields) as schema_id,
    json_extract_string("row", [{{join .Pointers ", "}}]) as cells
  from {{.Table}} where op is null or op not in ('-', 'm')
  {{- with .Key}}
  union all
  select rowid + 1, 'd', true, microseconds, position, false, hash(fields), json_extract_string(former, [{{join $.Pointers ", "}}])
  from {{$.Table}}
  where former is not null and json_extract_string(former, [{{join . ", "}}]) <> json_extract_string("row", [{{join . ", "}}])
    and list_count(json_extract_string(former, [{{join . ", "}}])) = {{len .}}
  {{- end}}
)
{{end}}

{{/* What the values of a column without a schema show of their encoding. */}}
{{define "debezium signs"}}
select count(v),
  count(case when regexp_full_match(v, '([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?') and strlen(v) <= 24 then 1 end),
  count(case when suffix(v, '=') then 1 end), count(case when regexp_full_match(v, '-?\d*\.?\d+([eE][+-]\d+)?|NAN|NaN') then 1 end),
  count(case when regexp_full_match(v, '\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)') then 1 end),
  count(case when strlen(v) = 13 and v >= '1' then 1 end), count(case when strlen(v) = 16 and v >= '1' then 1 end),
  count(case when strlen(v) = 19 and v between '1' and '9' then 1 end), coalesce(max(strlen(v)), 0), coalesce(max(v), '')
from (select {{.Cell}} as v from ({{.Rows}}) where operation = 'upsert' and v is not null{{with .Limit}} limit {{.}}{{end}})
{{end}}

{{/* PostgreSQL's infinities come as numbers near the largest. */}}
{{define "decoded" -}}
{{$n := print "cast(" .Cell " as bigint)" -}}
{{if eq .As "days"}}date '1970-01-01' + cast({{.Cell}} as integer)
{{- else if and .IsTimeOfDay .Unit}}time '00:00' + to_microseconds(cast(({{$n}} {{.Unit}}) || if({{$n}} {{.Unit}} between 0 and 86399999999, '', ' is no time of day') as bigint))
{{- else if .Unit}}case when {{$n}} > 9223372036000000000 then timestamp 'infinity' when {{$n}} < -9223372036000000000 then timestamp '-infinity'
  else make_timestamp({{$n}} {{.Unit}}) end
{{- else if eq .As "zoned"}}cast({{.Cell}} as timestamp)
{{- else if eq .As "bytes"}}from_base64({{.Cell}})
{{- else if eq .As "base64"}}{{template "unscaled number" .}}
{{- else}}{{.Cell}}{{end}}
{{- end}}

{{/* The bytes are a whole number in two's complement, which the scale divides by a power of ten. The result is its text. */}}
{{define "unscaled number" -}}
list_transform(list_transform(list_transform([hex(from_base64({{.Cell}}))],
    lambda h: lpad(h, cast(greatest(32, strlen(h)) as integer), case when h >= '8' then 'F' else '0' end)),
    lambda h: (cast(cast('0x' || h[1:-17] as ubigint) as hugeint) - case when h >= '8' then 18446744073709551616 else 0 end) * 18446744073709551616
      + cast('0x' || h[-16:] as ubigint)),
    lambda w: case when {{.Scale}} <= 0 then cast(w as varchar) || repeat('0', case when w <> 0 then -({{.Scale}}) else 0 end)
      else case when w < 0 then '-' else '' end || regexp_replace(
        (repeat('0', {{.Scale}} + 1) || cast(abs(w) as varchar))[:-({{.Scale}}) - 1], '^0+(\d)', '\1')
        || '.' || right(repeat('0', {{.Scale}}) || cast(abs(w) as varchar), {{.Scale}}) end)[1]
{{- end}}
