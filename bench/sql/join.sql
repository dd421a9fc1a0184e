{{/* Keys have versions of 90 days each. About one fact in eight is older than its key, and one in a thousand has an unknown key. */}}
{{define "history and facts"}}
create table history as
select k as id, (array['free', 'team', 'business', 'enterprise'])[1 + (k + v) % 4] as plan, 'region ' || k % 20 as region,
  md5(k || '|' || v) as dbt_scd_id, started as dbt_updated_at, started as dbt_valid_from,
  case when v < 3 then started + interval '90 days' end as dbt_valid_to
from (
  select k, v, timestamp '2025-01-01' + (v * 90 + k % 60) * interval '1 day' as started
  from generate_series(0, 3) as versions (v), generate_series(1, cast({{.Keys}} as bigint)) as keys (k)
) as versions
order by v, k;
create table facts as
select n, 1 + {{.Random "n" 1}} % {{.Keys}} + case when n % 1000 = 0 then {{.Keys}} else 0 end as id,
  timestamp '2024-12-15' + {{.Random "n" 2}} % 33000000 * interval '1 second' as happened_at, cast(n % 1000 as decimal(18, 2)) as amount
from generate_series(1, cast({{.Facts}} as bigint)) as facts (n);
{{- with .LongKey}}
insert into history
select 0, 'plan ' || v % 7, 'region 0', md5('0|' || v), started, started, case when v < {{.}} then started + interval '5 minutes' end
from (select v, timestamp '2025-01-01' + v * interval '5 minutes' as started from generate_series(1, {{.}}) as versions (v)) as versions;
update facts set id = 0 where n <= {{.}};
{{- end}}
{{- if eq .Engine "postgres"}}
create index on history (id, dbt_valid_from);
{{- end}}
{{end}}

{{define "bare ASOF JOIN"}}
select f.*, h.plan, h.region, h.dbt_scd_id as surrogate_key, h.dbt_valid_from as valid_from
from facts as f asof left join history as h on f.id = h.id and f.happened_at >= h.dbt_valid_from
{{end}}

{{define "range join"}}
select f.*, h.plan, h.region, h.dbt_scd_id as surrogate_key, h.dbt_valid_from as valid_from
from facts as f left join history as h on f.id = h.id
  and f.happened_at >= h.dbt_valid_from and (f.happened_at < h.dbt_valid_to or h.dbt_valid_to is null)
{{end}}

{{define "range join with fallback"}}
select f.*, h.plan, h.region, h.dbt_scd_id as surrogate_key, h.dbt_valid_from as valid_from
from facts as f left join history as h on f.id = h.id and (
  f.happened_at >= h.dbt_valid_from and (f.happened_at < h.dbt_valid_to or h.dbt_valid_to is null)
  or f.happened_at < h.dbt_valid_from and h.dbt_valid_from = (select min(dbt_valid_from) from history where id = f.id))
{{end}}

{{/* The same for every join that is right, with or without a fallback. */}}
{{define "joined fingerprint"}}
select count(*) || ' ' || sum(case when happened_at >= valid_from then {{.Hash "n, plan, region, surrogate_key"}} end) from joined
{{end}}
