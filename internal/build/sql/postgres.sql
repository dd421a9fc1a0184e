{{/*
The tables that would lose something if a relation were dropped with all that depends
on it. An object also takes along what it is an inner part of, as a rule does its view.
*/}}
{{define "tables in cascade"}}
with recursive doomed (class, id, part) as (
  select cast('pg_class'::regclass as oid), cast(to_regclass({{.}}) as oid), 0
  union
  select next.* from doomed, lateral (
    select classid, objid, objsubid from pg_depend
    where refclassid = class and refobjid = id and part in (0, refobjsubid)
    union all
    select refclassid, refobjid, refobjsubid from pg_depend
    where classid = class and objid = id and part in (0, objsubid) and deptype = 'i'
  ) as next
)
select n.nspname, c.relname, coalesce((select attname from pg_attribute where attrelid = id and attnum = part), '')
from doomed join pg_class as c on class = 'pg_class'::regclass and c.oid = id
join pg_namespace as n on n.oid = c.relnamespace
where c.relkind in ('r', 'p') and c.oid <> to_regclass({{.}})
{{end}}

{{/* One transaction at a time drops views: two would lock those that they share in different orders. */}}
{{define "await turn"}}
select pg_advisory_xact_lock(hashtextextended('asof cascade', 0));
{{end}}

{{define "granted"}}
select privilege_type, grantee from information_schema.table_privileges
where grantor = current_role and grantee <> current_role and table_schema = {{.Schema}} and table_name = {{.Name}}
{{end}}

{{define "indexes"}}
select i.indexrelid::regclass::text, i.indisunique, m.amname,
  (select string_agg(pg_get_indexdef(i.indexrelid, n, true), ',') from generate_series(1, i.indnkeyatts) as n)
from pg_index as i join pg_class as c on c.oid = i.indexrelid join pg_am as m on m.oid = c.relam
where i.indrelid = to_regclass({{.}})
{{end}}
