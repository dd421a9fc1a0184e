{{/* These templates take the table's quoted name, and the slot's, as literals. The slot's publication has the same name. */}}

{{/* pg_partition_tree would wait for the locks of a migration. */}}
{{define "family" -}}
with recursive family (id) as (
  select cast(to_regclass({{.Table}}) as oid)
  union all
  select inhrelid from pg_inherits join family on inhparent = id
),
members as (
  select c.oid, c.relkind, c.relfilenode, c.relpersistence, format('%s.%I', cast(c.relnamespace as regnamespace), c.relname) as name,
    array(
      select a.attname from pg_attribute as a
      where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped and (c.relreplident = 'f' or exists (
        select from pg_index as i
        where i.indrelid = c.oid and i.indisvalid and i.indimmediate and a.attnum = any (i.indkey[0 : i.indnkeyatts - 1])
          and case c.relreplident when 'd' then i.indisprimary when 'i' then i.indisreplident end))
      order by a.attnum
    ) as identity,
    c.relreplident = 'f' as is_full
  from family join pg_class as c on c.oid = id
),
columns as (
  select xmin as written, * from pg_attribute where attrelid = to_regclass({{.Table}}) and attnum > 0 and not attisdropped
)
{{- end}}

{{define "table"}}
{{template "family" .}}
select json_build_object(
  'Kind', c.relkind,
  'MayRead', has_table_privilege(c.oid, 'select'),
  'HidesRows', row_security_active(c.oid),
  'Fields', (select json_agg(json_build_object('Name', attname, 'Type', cast(atttypid as bigint), 'Modifier', atttypmod) order by attnum)
    from columns where attgenerated = ''),
  'Generated', (select json_agg(attname order by attnum) from columns where attgenerated <> ''),
  'Members', (select json_agg(json_build_object('Name', name, 'Identity', identity, 'IsFull', is_full,
    'IsLogged', relpersistence = 'p' and relkind <> 'f') order by oid <> c.oid, name) from members),
  'Unique', (select json_agg(array(select attname from columns where attnum = any (indkey[0 : indnkeyatts - 1])))
    from pg_index where indrelid = c.oid and indisunique and indisvalid and indimmediate and indpred is null and indexprs is null))
from pg_class as c where c.oid = to_regclass({{.Table}})
{{end}}

{{define "look"}}
{{template "family" .}}
select clock_timestamp(), cast(pg_current_wal_flush_lsn() as text), cast(pg_current_wal_insert_lsn() as text), json_build_object(
  'table', cast(cast(to_regclass({{.Table}}) as oid) as bigint),
  'shape', left(md5(concat(
    (select string_agg(concat_ws(' ', attnum, attname, atttypid, atttypmod, attgenerated), ',' order by attnum) from columns),
    (select string_agg(enumlabel, ',' order by e.oid) from pg_enum as e
      where enumtypid in (select unnest(array[t.oid, t.typelem, t.typbasetype]) from columns join pg_type as t on t.oid = atttypid)),
    (select string_agg(concat_ws(' ', oid, identity, case when oid <> to_regclass({{.Table}}) then relfilenode end), ',' order by oid) from members)
  )), 16),
  'file', (select cast(relfilenode as bigint) from members where oid = to_regclass({{.Table}})),
  'altered', (select left(md5(string_agg(cast(written as text), ',' order by attnum)), 16) from columns),
  'publication', (select cast(oid as bigint) from pg_publication where pubname = {{.Slot}}),
  'published', (select concat_ws(' ', p.xmin, r.xmin) from pg_publication as p
    join pg_publication_rel as r on r.prpubid = p.oid and r.prrelid = to_regclass({{.Table}}) where pubname = {{.Slot}}))
{{end}}

{{define "server"}}
select current_setting('wal_level'), cast(current_setting('server_version_num') as integer), pg_is_in_recovery(), current_database(),
  quote_ident(current_user), (select rolsuper or rolreplication from pg_roles where rolname = current_user)
{{end}}

{{/* Row filters and column lists came with PostgreSQL 15, so they are looked for by way of JSON. */}}
{{define "publication"}}
select true,
  pubinsert and pubupdate and pubdelete and pubtruncate and pubviaroot and exists (
    select from pg_publication_rel as r
    where prpubid = p.oid and prrelid = to_regclass({{.Table}}) and to_jsonb(r) ->> 'prqual' is null and to_jsonb(r) ->> 'prattrs' is null),
  (select coalesce(min(cast(cast(prrelid as regclass) as text)), '') from pg_publication_rel where prpubid = p.oid and prrelid <> to_regclass({{.Table}}))
from pg_publication as p where pubname = {{.Slot}}
{{end}}

{{/* This one takes names as they stand in SQL. */}}
{{define "publish"}}
{{- $options := "(publish = 'insert, update, delete, truncate', publish_via_partition_root = true)"}}
{{- if .Exists}}alter publication {{.Slot}} set table only {{.Table}}; alter publication {{.Slot}} set {{$options}}
{{- else}}create publication {{.Slot}} for table only {{.Table}} with {{$options}}{{end}}
{{end}}

{{define "slot"}}
select true, coalesce(cast(confirmed_flush_lsn as text), '0/0'), coalesce(wal_status = 'lost', false), coalesce(cast(database as text), '')
from pg_replication_slots where slot_name = {{.Slot}}
{{end}}

{{/* The lock also covers the time in which the slot is yet to be made, or is not being read. */}}
{{define "claim slot"}}
select pg_try_advisory_lock(hashtextextended('asof follow ' || {{.Slot}}, 0))
  and not exists (select from pg_replication_slots where slot_name = {{.Slot}} and active)
{{end}}

{{define "free slots"}}
select cast(current_setting('max_replication_slots') as integer) - count(*) from pg_replication_slots
{{end}}

{{define "other idle slots"}}
select slot_name, coalesce(pg_size_pretty(pg_current_wal_lsn() - restart_lsn), 'none')
from pg_replication_slots
join pg_publication as p on pubname = slot_name
join pg_publication_rel on prpubid = p.oid and prrelid = to_regclass({{.Table}})
where database = current_database() and not active and starts_with(slot_name, 'asof_') and slot_name <> {{.Slot}}
order by 1
{{end}}

{{define "keep slot"}}
select pg_copy_logical_replication_slot({{.Temporary}}, {{.Slot}}, false)
{{end}}

{{define "drop slot"}}
select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = {{.Slot}} and database = current_database()
{{end}}
