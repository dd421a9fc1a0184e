{{/* A test's own query starts on the first line, so that the engine's line numbers are the compiled file's. */}}
{{define "failing_rows"}}
{{.Rows}}
{{if .Limit}}limit {{.Limit}}{{end}}
{{end}}

{{define "verdict"}}
select {{.Measure}}, {{.Measure}} {{.WarnIf}}, {{.Measure}} {{.FailIf}} from ({{include "failing_rows" .}}
) as dbt_internal_test
{{end}}

{{define "examples"}}
select * from ({{include "failing_rows" .}}
) as failing limit {{.Examples}}
{{end}}

{{/* Each cell is cast by itself, so that no row's spelling decides a column's type. */}}
{{define "fixture"}}
select * from (values
{{- range $i, $row := .Rows}}{{if $i}},{{end}}
  ({{join $row ", "}})
{{- end}}
) as fixture ({{join .Names ", "}}){{if .IsEmpty}} where false{{end}}
{{end}}

{{/* The rows that one side has more often than the other. Each cell comes with a rank, which equal values share. */}}
{{define "unequal_rows"}}
select surplus{{range .Columns}}, {{.Alias}}, dense_rank() over (order by {{.Alias}}){{end}}
from (
  select sum(side) as surplus{{range .Columns}}, {{.Exact}} as {{.Alias}}{{end}}
  from (
    select 1 as side{{range .Columns}}, {{.Actual}} as {{.Value}}{{end}} from ({{.Actual}}
    ) as actual
    union all
    select -1{{range .Columns}}, {{.Expected}}{{end}} from ({{.Expected}}
    ) as expected
  ) as both_sides
  group by {{range $i, $c := .Columns}}{{if $i}}, {{end}}{{$c.Exact}}{{end}}
) as counted
where surplus <> 0
order by {{range .Columns}}{{.Alias}}, {{end}}surplus
limit {{.Limit}}
{{end}}
