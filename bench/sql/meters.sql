{{/* A meter i at version v. It shares no column, key or pattern of change with the accounts of the other suites. */}}
{{define "meter" -}}
{{template "key" .}},
  (array['idle', 'metering', 'faulty', 'retired', 'Überprüfung'])[1 + cast(hash(i, v) % 5 as integer)] as state,
  cast(md5('owner' || i % 9973) as uuid) as owner,
  hash(i, 'lat') % 1800000 / 1e4 - 90 as latitude,
  cast(hash(i, v, 'fee') % 10000000 / 1e4 as decimal(12, 4)) as tariff,
  hash(i, 'smart') % 3 = 0 as is_smart,
  timestamptz '2019-03-01 00:00:00+00' + to_microseconds(cast(hash(i) % 100000000000000 as bigint)) as fitted_at,
  case when i % 7 > 0 then 'Behind the "blue" door, ' || repeat(md5('note' || i)[:9] || ' ', 1 + i % 12) || 'ring twice' end as note,
  to_json({'firmware': v, 'bands': [i % 3, i % 11]}) as config
  {{- range .Probes}},
  {{if eq (len (print .)) 1}}'P' || {{end}}case when hash(i, {{.}}) % 9 > 0 then hash(i, {{.}}) % 5000 end as probe_{{.}}
  {{- end}}
{{- end}}

{{define "key" -}}
{{if .HasListKey}}'grid-' || i % 40 as grid, 'SN' || upper(md5(cast(i as text))[:12]) as serial
{{- else}}cast(md5(cast(i as text)) as uuid) as serial{{end}}
{{- end}}

{{/* Three extracts in no order, in each of which a fifth of the meters change; two readings for each meter; and a change log. */}}
{{define "files"}}
create macro version(i, month) as list_sum([cast(hash(i, m, 'moves') % 5 = 0 as integer) for m in range(1, month + 1)]);
{{range $month := .Months}}
copy (
  select {{template "meter" $}}
  from (select i, version(i, {{$month}}) as v from range({{$.Keys}}) as keys(i) where hash(i, {{$month}}) % 200 > 0 or i = 0 order by hash(i, {{$month}}))
) to 'meters-2025-0{{$month}}.csv';
{{end}}
copy (
  select n as reading_id, {{template "key" .}},
    timestamp '2025-01-01' + to_seconds(cast(hash(n) % 9000000 as bigint)) as read_at, cast(hash(n, 1) % 100000 / 1e2 as decimal(9, 2)) as kwh
  from (select n, cast(hash(n, 2) % {{.Keys}} as bigint) as i from range(2 * {{.Keys}}) as readings(n))
) to 'seeds/readings.csv';
copy (
  select 'U' as op, timestamp '2025-01-01' + to_seconds(v) as changed_at, {{template "meter" .}}
  from (select n as v, n % ({{.Keys}} // 2) as i from range({{.Keys}}) as events(n))
) to 'changes.parquet';
select {{template "key" .}} from (select 0 as i)
{{end}}

{{define "one read"}}select {{if eq .Engine "duckdb"}}max(hash(columns(*))){{else}}max(hash_record_extended(meters, 0)){{end}} from meters{{end}}

{{define "source"}}create table present as select {{join .KeyNames ", "}}, state, owner, latitude, tariff, is_smart, fitted_at, note, config
  {{- range .Probes}}, probe_{{.}}{{end}} from meters where dbt_valid_to is null{{end}}

{{define "dbt_project.yml"}}{name: bench, profile: bench}{{end}}

{{define "snapshots/states.yml"}}
snapshots:
  - name: states
    relation: source('grid', 'present')
    config: {unique_key: [{{join .KeyNames ", "}}], strategy: check, check_cols: all, hard_deletes: invalidate}
{{end}}

{{define "models/billed.sql"}}
{{"{{"}} config(materialized='table') }}
with joined as ({{"{{"}} asof.join(ref('readings'), ref('states'), on=['{{join .KeyNames "', '"}}'], time='read_at', columns=['state', 'tariff']) }})
select reading_id, state, kwh * tariff as charge from joined where kwh > 0
{{end}}

{{define "models/models.yml"}}
sources:
  - name: grid
    schema: "{{"{{"}} target.schema }}"
    tables: [{name: present, config: {loaded_at_field: fitted_at, freshness: {warn_after: {count: 36500, period: day} } } }]
models:
  - name: billed
    columns: [{name: reading_id, data_tests: [unique, not_null]}]
{{end}}
