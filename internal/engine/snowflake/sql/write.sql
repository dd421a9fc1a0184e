{{define "create lock"}}
create transient table if not exists {{.}} as select 0 as turn
{{end}}

{{define "hold lock"}}
update {{.}} set turn = turn + 1
{{end}}

{{define "rewrite"}}
create or replace {{.Kind}} table {{.Table}}{{with .Comment}} copy grants comment = {{.}}{{end}} as
select {{join .Cells ", "}} from {{.Table}}
{{end}}

{{define "distinct text"}}
case when try_cast(cast({{.Time}} as VARCHAR) as {{.Type}}) = {{.Time}} then cast({{.Time}} as VARCHAR) else {{.Full}} end
{{end}}

{{define "typed values"}}
select {{join .Cells ", "}}
from (values {{.Rows}})
{{end}}
