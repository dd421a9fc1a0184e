{{define "name types"}}
select id, modifier, format_type(id, modifier), t.typtype = 'e'
from (values {{range $i, $type := .}}{{if $i}}, {{end}}({{.OID}}, {{.Modifier}}){{end}}) as asked (id, modifier)
join pg_type as t on t.oid = id
{{end}}

{{define "relations"}}
select c.relname, c.relkind in ('v', 'm'), c.relkind = 'm', c.relkind = 'p' or c.relhassubclass
from pg_class as c join pg_namespace as n on n.oid = c.relnamespace
where n.nspname = {{.}} and c.relkind in ('r', 'p', 'f', 'v', 'm')
{{end}}

{{define "indexes"}}
select c.relname from pg_index as i join pg_class as c on c.oid = i.indexrelid where i.indrelid = cast({{.}} as regclass)
{{end}}

{{/* Each view after those that it reads, with the statements that make it as it is now. */}}
{{define "dependent views"}}
with recursive reader (id, depth) as (
  select r.ev_class, 1
  from pg_depend as d
  join pg_rewrite as r on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid and r.rulename = '_RETURN'
  join pg_attribute as a on a.attrelid = d.refobjid and a.attnum = d.refobjsubid
  where d.refclassid = 'pg_class'::regclass and a.attname in ({{join .Columns ", "}})
    and (a.attrelid = cast({{.Table}} as regclass) or a.attrelid in (select relid from pg_partition_tree({{.Table}})))
  union
  select r.ev_class, reader.depth + 1
  from reader
  join pg_depend as d on d.refclassid = 'pg_class'::regclass and d.refobjid = reader.id
  join pg_rewrite as r on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid and r.rulename = '_RETURN'
  where r.ev_class <> reader.id and reader.depth < 1000
)
select kind || ' ' || name, concat_ws(E';\n',
  format('create %s %s%s as %s%s', kind, name, ' with (' || array_to_string(v.reloptions, ', ') || ')',
    rtrim(pg_get_viewdef(v.oid), ';'), case when not v.relispopulated then ' with no data' end),
  (select string_agg(pg_get_indexdef(indexrelid), E';\n') from pg_index where indrelid = v.oid),
  (select string_agg(pg_get_triggerdef(oid), E';\n') from pg_trigger where tgrelid = v.oid),
  (select string_agg(pg_get_ruledef(oid), E'\n') from pg_rewrite where ev_class = v.oid and rulename <> '_RETURN'),
  (select string_agg(format('alter view %s alter column %I set default %s', name, a.attname, pg_get_expr(adbin, adrelid)), E';\n')
    from pg_attrdef join pg_attribute as a on a.attrelid = adrelid and a.attnum = adnum where adrelid = v.oid),
  (select string_agg(format('comment on %s is %L',
      case when objsubid = 0 then kind || ' ' || name else format('column %s.%I', name, a.attname) end, description), E';\n')
    from pg_description left join pg_attribute as a on a.attrelid = objoid and a.attnum = objsubid
    where classoid = 'pg_class'::regclass and objoid = v.oid),
  {{- /* A new view gets the default privileges, which this one may have lost. */}}
  (select string_agg(distinct format('revoke all on %s from %s', name, {{template "grantee"}}), E';\n')
    from pg_default_acl, aclexplode(defaclacl) as g
    where defaclobjtype = 'r' and pg_get_userbyid(defaclrole) = current_user and g.grantee <> defaclrole),
  format('alter %s %s owner to %s', kind, name, v.relowner::regrole),
  (select string_agg(format('grant %s%s on %s to %s%s', g.privilege_type, columns, name, {{template "grantee"}},
      case when g.is_grantable then ' with grant option' end), E';\n')
    from (select '' as columns, v.relacl as rights
      union all select format(' (%I)', attname), attacl from pg_attribute where attrelid = v.oid) as granted,
      aclexplode(rights) as g))
from (select id, max(depth) as depth from reader group by id) as found
join pg_class as v on v.oid = found.id,
lateral (select case when v.relkind = 'm' then 'materialized view' else 'view' end as kind,
  format('%s.%I', v.relnamespace::regnamespace, v.relname) as name) as spelt
order by depth, name
{{end}}

{{define "grantee"}}case when g.grantee = 0 then 'public' else g.grantee::regrole::text end{{end}}

{{define "find table"}}
select n.nspname, c.relname, a.attname
from pg_class as c join pg_namespace as n on n.oid = c.relnamespace
left join pg_constraint as k on k.conrelid = c.oid and k.contype = 'p'
left join pg_attribute as a on a.attrelid = c.oid and a.attnum = any (k.conkey)
where c.oid = to_regclass({{.}})
order by array_position(k.conkey, a.attnum)
{{end}}

{{define "readable tables"}}
select n.nspname || '.' || c.relname
from pg_class as c join pg_namespace as n on n.oid = c.relnamespace
where c.relkind in ('r', 'p', 'f', 'v', 'm') and n.nspname not in ('pg_catalog', 'information_schema') and has_table_privilege(c.oid, 'select')
order by 1
{{end}}

{{define "cascades"}}
select distinct conrelid::regclass::text from pg_constraint where confrelid = cast({{.}} as regclass) and confdeltype in ('c', 'n', 'd')
{{end}}
