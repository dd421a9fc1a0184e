{{/* After a column became text: the source's spelling of each value that did not change. */}}
{{define "respell"}}
  select h.row_id, min(s.{{.Column.Alias}}) as spelling
  from ({{template "source rows" .Plan}}) as s
  join ({{template "versions" .Plan}}) as h on {{.Plan.SameKey "s" "h"}}
  where h.is_current and s.{{.AsBefore}} = h.{{.AsBefore}} and s.{{.Column.Alias}} <> h.{{.Column.Alias}}
  group by h.row_id
{{end}}

{{/* A key's old versions take its new spelling too, or they would be another key's. */}}
{{define "respell key"}}
  select {{.AsBefore}} as row_id, min({{.Column.Alias}}) as spelling
  from ({{template "source rows" .Plan}}) as s
  group by {{.AsBefore}}
  having min({{.Column.Alias}}) <> {{.AsBefore}}
{{end}}
