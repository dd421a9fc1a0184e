{{define "move rows"}}
{{.CreateAs}}
{{- with .O}}
select c.row_id as " row", t.* replace ({{range $i, $column := .Columns}}{{if $i}}, {{end}}{{index $.O.Values $i}} as {{.}}{{end}})
from {{.Table}} as t join (
{{.Query}}
) as c on {{.Row}} = c.row_id;
delete from {{.Table}} as t where {{.Row}} in (select " row" from {{$.Moved}});
insert into {{.Table}} select * exclude (" row") from {{$.Moved}};
{{- end}}
drop table {{.Moved}}
{{end}}
