{{define "move rows"}}
{{.CreateAs}}
{{- with .O}}
select t.* replace ({{range $i, $column := .Columns}}{{if $i}}, {{end}}{{index $.O.Values $i}} as {{.}}{{end}})
from (select {{.Row}} as " row", t.* from {{.Table}} as t{{with .Among}} where {{.}}{{end}}) as t join (
{{.Query}}
) as c on t." row" = c.row_id;
delete from {{.Table}} as t where {{.Row}} in (select " row" from {{$.Moved}});
insert into {{.Table}} select * exclude (" row") from {{$.Moved}};
{{- end}}
drop table {{.Moved}}
{{end}}
