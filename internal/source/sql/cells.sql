{{/* Most cells are ASCII without padding, which is far quicker to see than to trim. */}}
{{define "trimmed" -}}
case when {{.}} >= '!' and strlen({{.}}) = length({{.}})
    and not (suffix({{.}}, ' ') or suffix({{.}}, chr(9)) or suffix({{.}}, chr(10))) then {{.}}
  else nullif(nfc_normalize(regexp_replace({{.}}, '^[\s\pZ]+|[\s\pZ]+$', '', 'g')), '') end
{{- end}}

{{/*
A cell in the plainest spelling of its type. Any other stops the query. A pattern
is slow, so it comes after a quicker test that passes most cells.
*/}}
{{define "plain" -}}
{{$v := .Cell}}{{$cast := print "coalesce(try_cast(" $v " as " .Type "), error('asof: not plain'))" -}}
case
  {{- if eq .Spelling "boolean"}} when {{$v}} = 'true' then true when {{$v}} = 'false' then false
    when lower({{$v}}) in ('true', 'false') then {{$cast}}
  {{- else if eq .Spelling "date"}} when {{$v}} like '____-__-__' then {{$cast}}
  {{- else if eq .Spelling "timestamp"}} when {{$v}} like '____-__-__ __:__:__'
    or regexp_full_match({{$v}}, '\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d(?:\.\d{1,6})?)?') then {{$cast}}
    when {{template "is ISO with offset" $v}} then cast(coalesce({{template "ISO in UTC" $v}}, error('asof: not plain')) as {{.Type}})
  {{- else if eq .Spelling "whole"}} when {{$v}} >= '1' and {{$v}} < ':'
    and not (contains({{$v}}, '.') or contains({{$v}}, 'e') or contains({{$v}}, 'E') or contains({{$v}}, '_')) then {{$cast}}
    when regexp_full_match({{$v}}, '0|-[1-9]\d*') then {{$cast}}
  {{- else if eq .Spelling "fraction"}} when regexp_full_match({{$v}}, '-?(?:0|[1-9]\d*)(?:\.\d{1,{{.Scale}}})?') then {{$cast}}
  {{- end}}
  when {{$v}} <> '' then error('asof: not plain')
  else cast(null as {{.Type}}) end
{{- end}}

{{/* A number's text without its grouping, and with a point. */}}
{{define "as number" -}}
{{if eq .Mark "comma" -}}
replace(regexp_replace({{.Value}}, '[^\w,+-]', '', 'g'), ',', '.')
{{- else -}}
regexp_replace({{.Value}}, '[^\w.+-]', '', 'g')
{{- end}}
{{- end}}

{{/* A timestamp in UTC, or NULL if there is no such day or hour. */}}
{{define "as time" -}}
{{if .ISO}}try_cast({{.Value}} as timestamp){{else -}}
case when {{template "is ISO with offset" .Value}} then {{template "ISO in UTC" .Value}} else (cast(try_strptime(regexp_replace(regexp_replace({{.Value}}, '(T|,? +)\d+:.*', ''), '[-/., ]+', ' ', 'g'),
      ['{{join .Formats "', '"}}']) as date)
    + case when contains({{.Value}}, ':') then {{template "time of day" .Value}} else interval 0 second end) end
{{- end}}
{{- end}}

{{/* Databases and JSON write an instant so, and a cast reads it many times faster than "time of day" does. */}}
{{define "is ISO with offset" -}}
regexp_full_match({{.}}, '\d{4}-\d\d-\d\d[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?(?:Z|[+-](?:0\d|1[0-4])(?::[0-5]\d)?)')
{{- end}}

{{define "ISO in UTC"}}make_timestamp(epoch_us(try_cast({{.}} as timestamptz))){{end}}

{{define "time of day" -}}
to_microseconds(epoch_us(try_cast(regexp_extract({{.}}, '\d{1,2}:\d\d(:\d\d(\.\d{1,6})?)?') as time)))
      + to_hours(case when regexp_matches({{.}}, '[T ]12:[\d:.]*\pZ?[Aa][Mm]') then -12
        when regexp_matches({{.}}, '[T ](0?\d|1[01]):[\d:.]*\pZ?[Pp][Mm]') then 12 else 0 end)
      - to_minutes(coalesce(
        (try_cast(regexp_extract({{.}}, ':.*[+-](\d\d)', 1) as integer) * 60
          + coalesce(try_cast(regexp_extract({{.}}, ':.*[+-]\d\d:?(\d\d)$', 1) as integer), 0))
        * case when regexp_matches({{.}}, ':.*-') then -1 else 1 end, 0))
{{- end}}
