{{/* The first schema that the role may build in: on its search path, else the source's, else any. */}}
{{define "place to build"}}
select current_database(),
  coalesce((
    select nspname from pg_namespace
    where has_schema_privilege(oid, 'create') and nspname !~ '^pg_' and nspname <> 'information_schema'
    order by array_position(current_schemas(false), nspname), nspname <> {{.}}, nspname limit 1
  ), 'public'),
  has_database_privilege(current_database(), 'create')
{{end}}
