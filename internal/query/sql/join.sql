{{/* The statements around the dbt package's macros, which hold the join and the dimension themselves. */}}

{{define "overlaps"}}
select {{.Key}} || ': ' || cast(valid_from as varchar) || ' to ' || coalesce(cast(valid_to as varchar), 'open')
  || ', and the next from ' || cast(next_valid_from as varchar)
from ({{.Test}}) as failures
order by 1
limit 5
{{end}}

{{define "prepared facts"}}
select *{{range .Computed}}, {{.SQL}} as {{.Name}}{{end}}
from {{.From}}
{{end}}

{{define "renamed"}}
select {{range $i, $column := .Columns}}{{if $i}}, {{end}}{{.SQL}} as {{$.D.Quote .Name}}{{end}}
from (
{{.Query}}
) as made
{{end}}

{{define "tally"}}
select cast(how as varchar), facts from (select {{.Match}} as how, cast({{.Count}} as bigint) as facts from {{.From}} group by 1) as counted
{{end}}

{{define "examples"}}
select min(example), max(example)
from (select {{.Of.Example}} as example from {{.Of.From}} where {{.Of.Match}} = '{{.Cause}}' limit 100) as some_facts
{{end}}

{{define "offsets"}}
select coalesce(min(cell) filter (has_offset), ''), coalesce(min(cell) filter (not has_offset), '')
from (select {{.Cell}} as cell, regexp_matches(cell, ':\d\d.*([+-]\d\d(:?\d\d)?|Z|UTC|GMT)$') as has_offset from ({{.Rows}}))
{{end}}
