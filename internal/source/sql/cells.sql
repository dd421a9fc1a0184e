{{/* Most cells are ASCII without padding, which is far quicker to see than to trim. */}}
{{define "trimmed" -}}
case when {{.}} >= '!' and strlen({{.}}) = length({{.}})
    and not (suffix({{.}}, ' ') or suffix({{.}}, chr(9)) or suffix({{.}}, chr(10))) then {{.}}
  else nullif(nfc_normalize(regexp_replace({{.}}, '^[\s\pZ]+|[\s\pZ]+$', '', 'g')), '') end
{{- end}}

{{/* A cell in the plainest spelling of its type. Any other stops the query. */}}
{{define "plain" -}}
case when {{if .Pattern}}regexp_full_match({{.Cell}}, '{{.Pattern}}'){{else}}false{{end}} then
    coalesce(try_cast({{.Cell}} as {{.Type}}), error('asof: not plain'))
  when {{.Cell}} <> '' then error('asof: not plain') end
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
(cast(try_strptime(regexp_replace(regexp_replace({{.Value}}, '(T|,? +)\d+:.*', ''), '[-/., ]+', ' ', 'g'),
      ['{{join .Formats "', '"}}']) as date)
    + case when contains({{.Value}}, ':') then {{template "time of day" .Value}} else interval 0 second end)
{{- end}}
{{- end}}

{{define "time of day" -}}
to_microseconds(epoch_us(try_cast(regexp_extract({{.}}, '\d{1,2}:\d\d(:\d\d(\.\d{1,6})?)?') as time)))
      + to_hours(case when regexp_matches({{.}}, '[T ]12:[\d:.]*\pZ?[Aa][Mm]') then -12
        when regexp_matches({{.}}, '[T ](0?\d|1[01]):[\d:.]*\pZ?[Pp][Mm]') then 12 else 0 end)
      - to_minutes(coalesce(
        (try_cast(regexp_extract({{.}}, ':.*[+-](\d\d)', 1) as integer) * 60
          + coalesce(try_cast(regexp_extract({{.}}, ':.*[+-]\d\d:?(\d\d)$', 1) as integer), 0))
        * case when regexp_matches({{.}}, ':.*-') then -1 else 1 end, 0))
{{- end}}
