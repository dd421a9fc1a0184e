{{/* The same rows on Trino and on DuckDB: the source's columns for each key i at version v. */}}
{{define "accounts at" -}}
i as id, 'Account ' || cast(i as varchar) as name, 'user' || cast(i as varchar) || '@example.com' as email,
  cast((array['free', 'team', 'business', 'enterprise'])[1 + (i + v) % 4] as varchar) as plan,
  (i * 7919 + v * 31) % 500 as seats, cast((i * 104729 + v * 17) % 100000 * 0.01 as decimal(18, 2)) as mrr,
  cast((array['DE', 'US', 'FR', 'JP', 'BR'])[1 + i * 613 % 997 % 5] as varchar) as country, 'City ' || cast(i * 389 % 2003 as varchar) as city,
  (i * 53 + v) % 7 < 4 as active, cast(date '2014-01-01' + interval '1' day * (i % 2000) as date) as signed_up,
  {{template "at" "v"}} + interval '1' hour as last_login, {{template "at" "v"}} as updated_at
{{- end}}

{{define "at"}}timestamp '2020-01-01 00:00:00.000000' + interval '1' second * (({{.}}) * 2592000 + i % 86400){{end}}

{{define "numbers" -}}
{{if .OnTrino}}(select high * 10000 + low as n from unnest(sequence(0, {{.TenThousands}})) as h (high) cross join unnest(sequence(0, 9999)) as l (low))
{{- else}}(select range as n from range(({{.TenThousands}} + 1) * 10000)){{end}}
{{- end}}

{{/* Open and closed versions share their files, as they do after many runs and a compaction. */}}
{{define "set up"}}
create schema if not exists {{.Schema}};
create table {{.Schema}}.history as
select *, {{template "hash" .}} as dbt_scd_id, updated_at as dbt_updated_at, updated_at as dbt_valid_from,
  case when updated_at < timestamp '2020-01-01 00:00:00.000000' + interval '30' day * ({{.Versions}} - 1) then updated_at + interval '30' day end as dbt_valid_to
from (
  select {{template "accounts at"}}
  from (select n % {{.Versions}} as v, n {{if .OnTrino}}/{{else}}//{{end}} {{.Versions}} as i from {{template "numbers" .}} as numbers where n < {{.Keys}} * {{.Versions}}) as k
) as s;
create table {{.Schema}}.accounts as
select {{template "accounts at"}}
from (
  select n as i, {{.Versions}} - case when n * 271 % 10007 < 100 then 0 else 1 end as v
  from {{template "numbers" .}} as numbers where n < {{.Keys}} + {{.Keys}} / 500 and n * 577 % 1009 <> 0
) as k
{{end}}

{{define "hash" -}}
{{if .OnTrino}}lower(to_hex(md5(to_utf8({{else}}(((md5({{end}}cast(id as varchar) || '|' || cast(updated_at as varchar)))))
{{- end}}

{{/* Ids are left out: each engine's are dbt's there, and Trino spells a time with more zeros. */}}
{{define "fingerprint"}}
select cast(count(*) as varchar) || ' versions, ' || cast(count(dbt_valid_to) as varchar) || ' closed, hash ' || cast(sum(
  {{- if .OnTrino}}from_base(to_hex(substr(md5(to_utf8(line)), 1, 4)), 16){{else}}cast('0x' || substr(md5(line), 1, 8) as bigint){{end}}) as varchar)
from (
  select dbt_valid_to, concat_ws('|'{{range .Names}}, {{if eq . "last_login" "updated_at"}}{{template "seconds" .}}{{else}}cast({{.}} as varchar){{end}}{{end}},
    {{template "seconds" "dbt_updated_at"}}, {{template "seconds" "dbt_valid_from"}}, {{template "seconds" "dbt_valid_to"}}) as line
  from {{.Schema}}.history
) as lines
{{end}}

{{define "seconds"}}substr(cast({{.}} as varchar), 1, 19){{end}}

{{/* What dbt-trino 1.10 sends for a snapshot with hard_deletes: invalidate, less its questions to the catalog. */}}
{{define "as dbt"}}
create table {{.Schema}}.history__dbt_tmp as
with source as (select * from {{.Schema}}.accounts),
stored as (select *, id as dbt_unique_key from {{.Schema}}.history where dbt_valid_to is null),
to_insert as (
  select *, id as dbt_unique_key, {{template "when" .}} as dbt_updated_at, {{template "when" .}} as dbt_valid_from,
    nullif({{template "when" .}}, {{template "when" .}}) as dbt_valid_to,
    lower(to_hex(md5(to_utf8(concat(coalesce(cast(id as varchar), ''), '|', coalesce(cast({{template "when" .}} as varchar), '')))))) as dbt_scd_id
  from source
),
to_update as (
  select *, id as dbt_unique_key, {{template "when" .}} as dbt_updated_at, {{template "when" .}} as dbt_valid_from, {{template "when" .}} as dbt_valid_to from source
),
to_delete as (select *, id as dbt_unique_key from source)
select 'insert' as dbt_change_type, s.*
from to_insert as s left join stored as h on h.dbt_unique_key = s.dbt_unique_key
where h.dbt_unique_key is null or (h.dbt_unique_key is not null and ({{template "differs" .}}))
union all
select 'update', s.*, h.dbt_scd_id
from to_update as s join stored as h on h.dbt_unique_key = s.dbt_unique_key
where {{template "differs" .}}
union all
select 'delete', s.*, {{template "now" .}}, {{template "now" .}}, {{template "now" .}}, h.dbt_scd_id
from stored as h left join to_delete as s on h.dbt_unique_key = s.dbt_unique_key
where s.dbt_unique_key is null;
merge into {{.Schema}}.history as t using {{.Schema}}.history__dbt_tmp as s on s.dbt_scd_id = t.dbt_scd_id
when matched and t.dbt_valid_to is null and s.dbt_change_type in ('update', 'delete') then update set dbt_valid_to = s.dbt_valid_to
when not matched and s.dbt_change_type = 'insert' then insert ({{join .Names ", "}}, dbt_scd_id, dbt_updated_at, dbt_valid_from, dbt_valid_to)
  values (s.{{join .Names ", s."}}, s.dbt_scd_id, s.dbt_updated_at, s.dbt_valid_from, s.dbt_valid_to);
drop table {{.Schema}}.history__dbt_tmp
{{end}}

{{define "now"}}timestamp '{{.At}} 00:00:00.000000'{{end}}

{{define "when"}}{{if eq .Strategy "check"}}{{template "now" .}}{{else}}updated_at{{end}}{{end}}

{{define "differs" -}}
{{if eq .Strategy "check"}}
{{- range $i, $name := .Checked}}{{if $i}} or {{end}}h.{{.}} != s.{{.}} or (h.{{.}} is null and not s.{{.}} is null or not h.{{.}} is null and s.{{.}} is null){{end}}
{{- else}}h.dbt_valid_from < s.updated_at{{end}}
{{- end}}

{{/* The work that the nodes did for each statement since a time. A statement of few rows counts among the rest. */}}
{{define "work"}}
with tasks as (
  select query_id, node_id, split_cpu_time_ms / 1e3 as cpu, physical_input_bytes as read, physical_written_bytes as written,
    case when physical_input_bytes > 0 then raw_input_rows else 0 end as scanned
  from system.runtime.tasks where created >= from_unixtime({{.}}e0 / 1000)
),
statements as (
  select query_id, sum(cpu) as cpu, sum(scanned) as scanned, sum(read) as read, sum(written) as written from tasks group by 1
)
select format('%s | %.1f s | %.1f s | %,d | %.0f MB | %.1f MB', step, sum(took), sum(cpu), sum(scanned), sum(read) / 1e6, sum(written) / 1e6)
from (
  select *, to_milliseconds("end" - created) / 1e3 as took, case
    when regexp_like(query, '^create (or replace )?table \S+(_differences"|__dbt_tmp) ') then 'compare'
    when regexp_like(query, '^(/\*.*\*/ )?merge') then 'merge'
    when regexp_like(query, 'max\(valid_from\)') then 'count the history'
    else 'the rest' end as step
  from statements join system.runtime.queries using (query_id)
  where state = 'FINISHED'
)
group by step
order by step = 'the rest', min(created)
{{end}}

{{define "shares"}}
select array_join(array_agg(format('%.0f%%', 100e0 * cpu / total) order by node_id), ', ')
from (
  select node_id, sum(split_cpu_time_ms) as cpu, sum(sum(split_cpu_time_ms)) over () as total
  from system.runtime.tasks where created >= from_unixtime({{.}}e0 / 1000) group by node_id
)
where cpu * 50 > total
{{end}}

{{define "rows written"}}
select format('%,d + %,d', cast(summary['added-records'] as bigint), cast(summary['added-position-deletes'] as bigint))
from "history$snapshots" where snapshot_id = (select snapshot_id from "history$refs")
{{end}}

{{define "merges under way"}}
select count(*) from system.runtime.tasks join system.runtime.queries as q using (query_id)
where regexp_like(query, '^(/\*.*\*/ )?merge') and q.state = 'RUNNING' and physical_input_bytes > 1e6
{{end}}

{{/* Each table's first commit is the one to go back to. */}}
{{define "ways back"}}
{{range $i, $table := .Tables}}{{if $i}} union all {{end}}
select format('call system.rollback_to_snapshot(''{{$.Schema}}'', ''{{.}}'', %s);', min_by(snapshot_id, committed_at))
from "{{.}}$snapshots" where element_at(summary, 'added-records') is not null
{{- end}}
{{end}}
