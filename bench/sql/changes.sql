{{/* Event n is version v of the key i. Keys take turns in a scattered order, and each event changes its row. */}}
{{define "rows"}}
select case when n < {{.Keys}} then 'I' else 'U' end as op, timestamp '2026-01-01' + to_milliseconds(n) as committed, 24000000 + 8 * n as lsn,
  {{slice .Accounts 7}}(
  select range as n, range * 7919 % {{.Keys}} as i, cast(range // {{.Keys}} as integer) as v from range({{.From}}, {{.From}} + 4 * {{.Keys}})
)
{{end}}

{{/* As Debezium's PostgreSQL connector writes them, with no schema and with decimals as text. */}}
{{define "envelopes"}}
select null as "before",
  {id: id, name: name, email: email, plan: plan, seats: seats, mrr: cast(mrr as varchar), country: country, city: city, active: active,
    signed_up: signed_up - date '1970-01-01', last_login: epoch_us(last_login), updated_at: epoch_us(updated_at)} as "after",
  {version: '3.0.0.Final', connector: 'postgresql', name: 'app', ts_ms: epoch_ms(committed), snapshot: 'false', db: 'app',
    sequence: '["' || lsn - 4 || '","' || lsn || '"]', schema: 'public', "table": 'accounts', txId: lsn // 8, lsn: lsn, xmin: null} as source,
  if(op = 'I', 'c', 'u') as op, epoch_ms(committed) + 300 as ts_ms
from ({{template "rows" .}})
{{end}}
