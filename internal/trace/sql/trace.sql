{{define "within"}}
{{range .Withs}}{{.}}
select * from ({{end}}
{{.Query}}
{{range .Withs}}) as asof_within{{end}}
{{end}}

{{/* It counts whole rows, so that a column which cannot be computed fails its step. */}}
{{define "count"}}
select count(asof_step) from ({{.}}
) as asof_step
{{end}}

{{define "rows"}}
from {{.From}}
{{range $i, $filter := .Filters}}{{if $i}} and{{else}}where{{end}} ({{$filter}}){{end}}
{{end}}

{{define "first_row"}}
select 1 as asof_one {{include "rows" .}} limit 1
{{end}}

{{/* Those that equal a wanted text but for case and spaces come first, and then the most frequent. */}}
{{define "values"}}
select asof_value, asof_rows, count(*) over () as asof_values
from (select cast({{.Column}} as varchar) as asof_value, count(*) as asof_rows from {{.From}}
group by 1) as asof_counted
order by case when lower(trim(asof_value)) in ({{join .Wanted ", "}}) then 0 else 1 end, asof_rows desc, asof_value
limit {{.Limit}}
{{end}}

{{define "numbered"}}
(select *, row_number() over () as asof_row from {{.Source}}
) as {{.Name}}
{{end}}

{{define "repeats"}}
select count(*) as asof_repeated, coalesce(sum(asof_copies), 0) as asof_copies
from (select count(*) as asof_copies {{include "rows" .}} group by asof_row having count(*) > 1) as asof_repeats
{{end}}

{{define "repeated_keys"}}
select distinct {{range $i, $key := .Keys}}min(cast({{$key}} as varchar)) as asof_key_{{$i}}, {{end}}count(*) as asof_copies
{{include "rows" .Rows}}
group by asof_row having count(*) > 1
order by asof_copies desc, 1
limit {{.Limit}}
{{end}}
