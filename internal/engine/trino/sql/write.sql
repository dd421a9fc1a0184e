{{/*
Each change stands in the source twice, to close and to open. A wrong count would show
only after the commit, so where versions are found by id the statement counts them first.
A merge sends whole rows of the history between the workers, so Among picks those out as they are read.
*/}}
{{define "apply"}}
{{with .Set}}merge into {{.History}} as t
using ( /* guarded */
  select * from {{.Changes}} as c cross join (values true, false) as sides (closes)
  where (closes or {{.Opens}}) and {{$.Guard}}
  {{- if not .IsByKey}}
    and if((select count(*) from {{.History}} as t join {{.Changes}} as c on {{.Closes}}) = {{.Closed}}, true,
      fail('the table has NULL or repeated version ids'))
  {{- end}}
) as c
on c.closes and {{if .Closed}}{{.Closes}}{{with .Among}} and {{.}}{{end}}{{else}}false{{end}}
when matched then update set {{.EndColumn}} = {{.EndValue}}
when not matched and not c.closes then insert ({{join .Columns ", "}})
  values ({{join .Values ", "}})
{{- end}}
{{end}}

{{/* The rows that share an id are copied together, and replaced together. So are those without one. */}}
{{define "id"}}coalesce(cast({{.}} as varchar), ''){{end}}

{{define "copy to draft"}}
create or replace table {{.Draft}} as
select * from {{.History}}
{{- with .Write}}{{if and .ID .Touched}}
where {{template "id" .ID}} in (select {{template "id" "id"}} from ({{.Touched}}) as touched (id))
{{- end}}{{end}}
{{end}}

{{/* An id that is new to the draft may also be that of a row which was not copied, and which must stay. */}}
{{define "changed ids" -}}
select " id", bool_or(" was") as " was" from (
    select {{template "id" .ID}} as " id", sum(" side") <> 0 as " differs", min(" side") < 0 as " was" from (
      select *, 1 as " side" from {{.Draft}}
      union all
      select *, -1 from {{.Draft}} for version as of {{.Copied}}
    )
    group by {{.Columns}}
  )
  group by 1
  having bool_or(" differs")
{{- end}}

{{define "count difference"}}
select count(*), count(d." id")
from ({{template "changed ids" .}}) as c
left join (select {{template "id" .ID}} as " id" from {{.Draft}}) as d on d." id" = c." id"
{{end}}

{{define "publish difference"}}
merge into {{.History}} as t
using (
  select * from (
    select " id" as " gone"{{range .Names}}, null as {{.}}{{end}} from ({{template "changed ids" .}}) where " was"
    union all
    select null, {{.Columns}} from {{.Draft}} where {{template "id" .ID}} in (select " id" from ({{template "changed ids" .}}))
  )
  where {{.Guard}}
) as c
on {{template "id" (print "t." .ID)}} = c." gone"
when matched then delete
when not matched and c." gone" is null then insert ({{.Columns}}) values (c.{{join .Names ", c."}})
{{end}}

{{define "publish all"}}
{{.Replace}}
select * from {{.Draft}} where {{.Guard}}
{{end}}
