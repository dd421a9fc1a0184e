{{/* The connection stands idle while a copy is read, and a role's timeouts would end it. */}}
{{define "begin replication"}}
{{template "spell values exactly"}};
set time zone 'UTC';
set wal_sender_timeout = '60s';
select set_config(name, '0', false) from pg_settings
where name in ('statement_timeout', 'transaction_timeout', 'idle_session_timeout', 'idle_in_transaction_session_timeout')
{{end}}

{{/* A type may have been dropped since the row was written. */}}
{{define "name types or text"}}
select case when t.oid is null then 'text' else format_type(id, modifier) end
from (values {{range $i, $field := .}}{{if $i}}, {{end}}({{$i}}, {{.Type}}, {{.Modifier}}){{end}}) as asked (place, id, modifier)
left join pg_type as t on t.oid = id
order by place
{{end}}

{{define "arrays as json"}}
set time zone 'UTC';
select cast(to_json(cast(spelt as {{.Type}})) as text)
from unnest(array[{{join .Literals ", "}}]) with ordinality as given (spelt, place)
order by place
{{end}}
