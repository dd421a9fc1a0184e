{{/* A role's own settings could round floats, read a NULL in an array as text, or spell times, bytes and types otherwise. */}}
{{define "spell values exactly"}}
set datestyle = 'ISO'; set intervalstyle = 'postgres'; set extra_float_digits = 3; set bytea_output = 'hex';
set array_nulls = on; set xmloption = 'content'; set quote_all_identifiers = off
{{end}}

{{/*
Else the server would finish the statement of a killed run, or wait for hours for a machine that is
gone, and hold the table meanwhile. Not every version and platform has these settings.
*/}}
{{define "notice a lost client"}}
begin
  perform set_config(name, wanted, true)
  from pg_settings join (values ('client_connection_check_interval', '500'), ('tcp_keepalives_idle', '60')) as own (name, wanted) using (name)
  where source in ('default', 'override');
exception when others then
  null;
end
{{end}}

{{/* A history is found by its name in any letter case, so it is locked by that too. */}}
{{define "lock"}}
declare
  place text;
begin
  perform pg_advisory_xact_lock(hashtextextended(format('asof %I.%I', coalesce({{.Schema}}, ''), lower({{.Name}})), 0));
  select case when c.relkind in ('r', 'p') then format('%I.%I', n.nspname, c.relname) end into place
  from pg_class as c join pg_namespace as n on n.oid = c.relnamespace
  where n.nspname = {{.Schema}} and lower(c.relname) = lower({{.Name}})
  order by c.relname = {{.Name}} desc;
  if place is not null then
    execute 'lock table ' || place || ' in share row exclusive mode';
  end if;
end
{{end}}

{{/*
Compiling a statement that runs once costs more than it saves. The planner has no statistics
for a list key's arrays, and would sort them, at six times the cost of hashing. Memory is raised in
step with the server's size, and not where it was set for this role or session.
*/}}
{{define "tune for large joins"}}
set local jit = off;
set local enable_mergejoin = off;
select set_config('work_mem', wanted || 'kB', true)
from pg_settings, least(262144, pg_size_bytes(current_setting('effective_cache_size')) / 1024 / 16) as wanted
where name = 'work_mem' and source in ('default', 'configuration file') and setting::bigint < wanted
{{end}}

{{define "begin export"}}
begin isolation level repeatable read, read only;
{{- with .}}
set transaction snapshot '{{.}}';
{{- end}}
set local time zone 'UTC'
{{end}}

{{/* IF NOT EXISTS would ask for the right to create schemas even if it exists. */}}
{{define "create schema"}}
begin
  if not exists (select from pg_namespace where nspname = {{.}}) then
    execute format('create schema %I', {{.}});
  end if;
exception when duplicate_schema or unique_violation then null;
end
{{end}}

{{/* An expression that is not immutable cannot be indexed, and then there is no index. */}}
{{define "create index"}}
begin
  {{- with .Index}}
  create {{if .Unique}}unique {{end}}index {{.Name}} on {{.Table}} (({{join .Parts "), ("}}))
    {{- if and .NullsAreEqual $.NullsCanBeEqual}} nulls not distinct{{end}}{{with .Where}} where {{.}}{{end}};
  {{- end}}
exception when invalid_object_definition then null;
end
{{end}}

{{/*
A row that is kept is packed into one value, so that each of the others costs one NULL,
however many columns there are. The shape gives that value a type, by which to unpack it.
The offset keeps the planner from expecting, and making room for, a group for each row.
It hashes the side with fewer rows, however wide, unless memory fits only the narrow one.
*/}}
{{define "sift"}}
{{.CreateShape}} select {{join .Columns ", "}} from (
{{.Query}}
) as sifted with no data;
{{- with .NarrowRows}}
select set_config('asof.work_mem', current_setting('work_mem'), true);
select set_config('work_mem', wanted || 'kB', true)
from cast(greatest(16384, {{.}} * 0.11 / coalesce(current_setting('hash_mem_multiplier', true)::numeric, 1)) as bigint) as wanted
where wanted * 1024 < pg_size_bytes(current_setting('work_mem'));
{{- end}}
{{.Create}} select {{.CountBy}}, copies, (kept).*
from (
  select {{.CountBy}}, count(*) as copies, kept
  from (
    select {{.CountBy}}, case when {{.Keep}} then cast(row({{join .Columns ", "}}) as {{.Shape}}) end as kept
    from (
{{.Query}}
    ) as sifted offset 0
  ) as packed
  group by 1, 3
) as counted
order by {{.OrderBy}};
{{- if .NarrowRows}}
select set_config('work_mem', current_setting('asof.work_mem'), true);
{{- end}}
drop table {{.Shape}}
{{end}}
