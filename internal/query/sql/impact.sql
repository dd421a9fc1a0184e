{{/* Each version beside the value of its key's first version that has not ended, which a deleted key lacks. */}}
{{define "with today"}}
{{.Table}} as t
left join (
  select {{range $i, $part := .Key}}{{$part}} as asof_today_{{$i}}, {{end}}{{.Value}} as asof_value, not {{.V.IsMarker}} as asof_is_live,
    row_number() over (partition by {{join .Key ", "}} order by {{.V.From}}) as asof_place
  from {{.Table}} as t
  where {{.V.IsOpen}}{{with .Now}} or {{$.V.To}} > {{$.V.From}} and {{$.V.To}} > {{.}}{{end}}
) as asof_today on asof_place = 1 and asof_is_live
  {{- range $i, $part := .Key}}
  and {{if eq (len $.Key) 1}}{{$part}} = asof_today_0{{else}}{{$.D.JoinOrBothNull $part (print "asof_today_" $i)}}{{end}}
  {{- end}}
{{end}}

{{define "inexact"}}
select cast({{.Amount}} as varchar) from {{.From}} where abs({{.Amount}}) >= 1e26 limit 1
{{end}}

{{define "flows"}}
select asof_0_asof_match as how, asof_0_asof_then as was, asof_0_asof_now as is_now, asof_0_asof_is_live as is_live,
  count(*) as facts, coalesce(sum({{.Amount}}), 0) as amount,
  min(case when asof_0_valid_from is null then {{.Example}} end) as example
from (
{{.Joined}}
) as joined
group by 1, 2, 3, 4
{{end}}

{{/*
A place is a value (rank 1), the deleted keys (2) or the unmatched facts (3), so that
no stored text can be taken for one of the last two. Unmatched facts count on both
sides, which keeps the totals those of the facts, and are not called misplaced.
*/}}
{{define "impact"}}
with placed as (
  select was, is_now, facts, amount,
    case when how in ('matched', 'assumed_first') then 1 else 3 end as then_rank,
    case when how not in ('matched', 'assumed_first') then 3 when is_live then 1 else 2 end as now_rank
  from {{.Flows}}
),
flows as (
  select then_rank, was, now_rank, is_now, sum(facts) as facts, sum(amount) as amount,
    case when then_rank <> now_rank or was is distinct from is_now then 1 else 0 end as moved
  from placed
  group by 1, 2, 3, 4
),
sides as (
  select then_rank as place_rank, was as place, 1 as is_then, moved, facts, amount from flows
  union all
  select now_rank, is_now, 0, 0, facts, amount from flows
),
lines as (
  select 1 as part, place_rank, place, cast(null as integer) as to_rank, cast(null as varchar) as to_place, {{template "sums"}}
  from sides
  group by place_rank, place
  union all
  select 2, null, null, null, null, {{template "sums"}}
  from sides
  union all
  (select 3, then_rank, was, now_rank, is_now, null, null, null, null, amount, facts
   from flows
   where moved = 1
   order by abs(amount) desc, facts desc, was, now_rank, is_now
   {{with .Limit}}limit {{.}}{{end}})
),
whole as (select at_the_time as amount, facts_at_the_time as facts from lines where part = 2)
select
  case part when 1 then 'value' when 2 then 'total' else 'flow' end as kind,
  case place_rank when 2 then '(deleted)' when 3 then '(unmatched)' else place end as value,
  case to_rank when 2 then '(deleted)' else to_place end as reported_under,
  at_the_time, today, today - at_the_time as difference, facts_at_the_time, facts_today,
  misplaced, cast(100 * cast(misplaced as double precision) / nullif(whole.amount, 0) as decimal(38, 2)) as misplaced_percent,
  misplaced_facts, cast(100 * cast(misplaced_facts as double precision) / nullif(whole.facts, 0) as decimal(38, 2)) as misplaced_facts_percent
from lines cross join whole
order by part, place_rank, at_the_time desc, abs(misplaced) desc, misplaced_facts desc, place, to_rank, to_place
{{end}}

{{define "sums" -}}
coalesce(sum(amount * is_then), 0) as at_the_time, coalesce(sum(amount * (1 - is_then)), 0) as today,
    coalesce(sum(facts * is_then), 0) as facts_at_the_time, coalesce(sum(facts * (1 - is_then)), 0) as facts_today,
    coalesce(sum(amount * moved), 0) as misplaced, coalesce(sum(facts * moved), 0) as misplaced_facts
{{- end}}
