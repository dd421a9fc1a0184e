{{/* After a column became text: the source's spelling of each value that did not change. */}}
{{define "respell"}}
update {{.Plan.History}} as t
set {{.Column.StoredName}} = c.spelling
from (
  select h.row_id, min(s.{{.Column.Alias}}) as spelling
  from ({{template "source rows" .Plan}}) as s
  join ({{template "versions" .Plan}}) as h on {{.Plan.SameKey "s" "h"}}
  where h.is_current and s.{{.AsBefore}} = h.{{.AsBefore}} and s.{{.Column.Alias}} <> h.{{.Column.Alias}}
  group by h.row_id
) as c
where {{.Plan.IsChangedRow}}
{{end}}

{{/* A key's old versions take its new spelling too, or they would be another key's. */}}
{{define "respell key"}}
update {{.Plan.History}} as t
set {{.Column.StoredName}} = c.spelling
from (
  select {{.AsBefore}} as as_before, min({{.Column.Alias}}) as spelling
  from ({{template "source rows" .Plan}}) as s
  group by {{.AsBefore}}
) as c
where t.{{.Column.StoredName}} = c.as_before and c.spelling <> c.as_before
{{end}}
