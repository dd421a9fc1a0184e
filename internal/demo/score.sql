{{/* The truth, and each fact with the plan that its account was really on. */}}
{{define "prepare"}}
create temp table truth as select * from read_csv({{.}}, header = true, auto_detect = false, columns = {
  account_id: 'integer', plan: 'varchar', status: 'varchar', valid_from: 'timestamp', valid_to: 'timestamp', cause: 'varchar'});
create temp view true_invoices as
  select facts.*, invoiced_at as happened_at, truth.plan as true_plan
  from fct_invoices as facts
  left join truth on truth.account_id = facts.account_id and invoiced_at >= valid_from and invoiced_at < valid_to;
create temp table true_events as
  select facts.account_id, facts.plan, occurred_at as happened_at, truth.plan as true_plan
  from fct_usage as facts
  left join truth on truth.account_id = facts.account_id and occurred_at >= valid_from and occurred_at < valid_to
{{end}}

{{define "totals"}}
select
  (select count(distinct account_id) from truth),
  (select count(*) from truth where cause <> 'signup'),
  (select count(*) from stg_invoices),
  (select cast(sum(amount) as bigint) from stg_invoices),
  (select count(*) from stg_usage_events)
{{end}}

{{define "true revenue"}}
select true_plan, cast(sum(amount) as bigint) from true_invoices group by true_plan
{{end}}

{{/* The versions that each method keeps, as account_id, plan, status and valid_from. */}}

{{define "current rows"}}
select account_id, plan, status, created_at as valid_from from dim_accounts_type1
{{end}}

{{define "timestamp snapshot"}}
select account_id, plan, status, dbt_valid_from as valid_from from main_snapshots.accounts_history
{{end}}

{{define "check snapshot"}}
select account_id, plan, status, dbt_valid_from as valid_from from main_snapshots.accounts_history_check
{{end}}

{{define "applied changes"}}
select account_id, plan, status, dbt_valid_from as valid_from from accounts_from_log
{{end}}

{{/* A timestamp snapshot keeps each row that an extract shows. A test holds this against 365 real runs. */}}
{{define "extracted rows"}}
select account_id, plan, status, valid_from from truth where {{template "is extracted" .}}
{{end}}

{{define "is extracted" -}}
exists (
  select 1 from generate_series({{.Start}} + interval {{.Every}}, {{.End}}, interval {{.Every}}) as extracts (taken_at)
  where taken_at >= truth.valid_from and taken_at < truth.valid_to
)
{{- end}}

{{/* Facts with the plan that a method gives them. The first version reaches back. */}}
{{define "placed"}}
{{- if .Method.InFacts}}{{.Facts}}{{else -}}
(
  select facts.* replace (versions.plan as plan)
  from {{.Facts}} as facts
  left join (
    select account_id, plan,
      case when row_number() over by_account = 1 then timestamp '-infinity' else valid_from end as starts_at,
      lead(valid_from, 1, timestamp 'infinity') over by_account as ends_at
    from ({{include .Method.Versions .Method}})
    window by_account as (partition by account_id order by valid_from)
  ) as versions on versions.account_id = facts.account_id and happened_at >= starts_at and happened_at < ends_at
)
{{- end}}
{{- end}}

{{define "revenue"}}
select plan, cast(sum(amount) as bigint) from {{.Placed "true_invoices"}} group by plan
{{end}}

{{define "misplaced"}}
select count(*), cast(coalesce(sum(amount), 0) as bigint),
  (select count(*) from {{.Placed "true_events"}} where plan is distinct from true_plan)
from {{.Placed "true_invoices"}}
where plan is distinct from true_plan
{{end}}

{{define "history"}}
select *
from (
  select count(*), count(*) filter (is_repeat)
  from (
    select plan = lag(plan) over by_account and status = lag(status) over by_account as is_repeat
    from ({{include .Versions .}})
    window by_account as (partition by account_id order by valid_from)
  )
), (
  select count(*), count(*) filter (cause = 'trial')
  from truth
  where cause <> 'signup' and not {{if .FromLog -}}
  exists (select 1 from ({{include .Versions .}}) as v where (v.account_id, v.plan, v.valid_from) = (truth.account_id, truth.plan, truth.valid_from))
  {{- else}}{{template "is extracted" .}}{{end}}
)
{{end}}
