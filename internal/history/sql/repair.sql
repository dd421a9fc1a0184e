{{define "keys to mend"}}
select {{.SuspectText}} as key_text from ({{template "suspect keys" .}}) as suspects
{{- if and .ID (.Fixes "repeated_id")}}
union
select {{.SuspectText}} from ({{template "versions that share an id" .}}) as sharing
{{- end}}
{{end}}

{{/* A lower row number is the better claim. Rows have one substance if they differ at most in their end. */}}
{{define "rows to mend"}}
select t.*, {{.KeyText}} as {{.Own}}key, row_number() over (order by {{join .Preferred ", "}}) as {{.Own}}row,
  dense_rank() over (order by {{join .Substance ", "}}) as {{.Own}}substance,
  row_number() over (partition by {{join .Cells ", "}} order by {{.Validity.From}}) as {{.Own}}copy
from {{.History}} as t
where {{.KeyText}} in (select key_text from {{.Suspects}})
{{end}}

{{/* Each step passes these on, with valid_from, valid_to, and the reason for which a row is dropped. */}}
{{define "as found"}}row_id, key_text, {{template "keys" .}}, substance, id, flag, is_marker, was_from, was_to{{end}}

{{/* A version is placed if it takes part in its key's line of time. */}}
{{define "placed" -}}
select *, dropped is null and {{template "holds"}} and not ({{template "key is null" .}}) as is_placed from {{.Decided}}
{{- end}}

{{define "dropped versions"}}
select {{template "as found" .}}, {{if .Fixes "no_start"}}coalesce(was_from, {{.EarliestStart}}){{else}}was_from{{end}} as valid_from, was_to as valid_to,
  case when {{template "key is null" .}} then {{if .Drops "null_key"}}'null_key'{{else}}null{{end}}
    when copy > 1 then 'duplicate'
    {{- if .Drops "empty_interval"}} when was_from = was_to then 'empty_interval'{{end}}
    {{- if .Drops "inverted_interval"}} when was_from > was_to then 'inverted_interval'{{end}}
    {{- if .Drops "no_start"}} when was_from is null then 'no_start'{{end}}
    {{- if .Drops "future_start"}} when was_from > {{.Now}} then 'future_start'{{end}}
  end as dropped
from (
  select *, valid_from as was_from, valid_to as was_to from (
    select {{.Own}}row as row_id, {{.Own}}key as key_text, {{.Own}}substance as substance, {{.Own}}copy as copy,
      {{or .ID "0"}} as id, {{template "version facts" .}}
    from {{.Rows}} as t
  ) as facts
) as found
{{end}}

{{/*
A version that runs into the next ends there. That has one right answer if later versions
cover all that it loses, or if it was left open and a later one is open too.
*/}}
{{define "trimmed versions"}}
select {{template "as found" .}}, valid_from, dropped,
  case when is_placed and next_from is not null and coalesce(valid_to > next_from, true)
    {{- if not (.Fixes "overlap")}} and (first_break is null or valid_to <= first_break or valid_to is null and later_open > 0){{end}}
    then next_from else valid_to end as valid_to
from ({{template "placed" .}}) as versions
left join (
  select its_key, its_start, next_from, sum(opens) over ({{template "later starts"}}) as later_open,
    min(case when opens = 0 and coalesce(last_end < next_from, true) then last_end end) over ({{template "later starts"}}) as first_break
  from (
    select key_text as its_key, valid_from as its_start, max(valid_to) as last_end, count(*) - count(valid_to) as opens,
      lead(valid_from) over (partition by key_text order by valid_from) as next_from
    from ({{template "placed" .}}) as versions where is_placed
    group by key_text, valid_from
  ) as starts
) as starts on its_key = key_text and its_start = valid_from
{{end}}

{{/* A row that the step before has made the same as another is a duplicate too. */}}
{{define "untied versions"}}
select {{template "as found" .}}, valid_to,
  {{- if .BreaksTies}}
  case when is_placed and place > 1 and end_before is distinct from valid_to then end_before else valid_from end as valid_from,
  case when is_placed and copy > 1 then 'duplicate'
    when is_placed and place > 1 and (end_before is not distinct from valid_to or end_before > {{.Now}} and valid_from <= {{.Now}}) then 'tie'
  {{- else}}
  valid_from, case when is_placed and copy > 1 then 'duplicate'
  {{- end}} else dropped end as dropped
from (
  select *, row_number() over ({{template "same start"}}) as place, lag(valid_to) over ({{template "same start"}}) as end_before
  from (
    select *, row_number() over (partition by key_text, is_placed, substance, valid_to order by was_to nulls last, row_id) as copy
    from ({{template "placed" .}}) as versions
  ) as copies
) as tied
{{end}}

{{define "joined versions"}}
select {{template "as found" .}}, valid_from, dropped,
  case when not is_placed or not is_furthest then valid_to
    when next_from is null and valid_to > {{.Now}} and lost_future > 0 then null
    {{- if .Fixes "gap"}}
    when valid_to < next_from and not {{template "may be deleted" .}} then next_from
    {{- end}}
    {{- if .Fixes "no_current"}}
    when next_from is null and open_versions = 0 and valid_to <= {{.Now}} and not {{template "may be deleted" .}} then null
    {{- end}}
    else valid_to end as valid_to
from (
  select *, lead(valid_from) over ({{template "line of time"}}) as next_from,
    coalesce(count(*) over ({{template "line of time"}}) = count(valid_to) over ({{template "line of time"}}) and valid_to = max(valid_to) over ({{template "line of time"}}), false) as is_furthest,
    count(case when dropped = 'future_start' then 1 end) over (partition by key_text) as lost_future,
    count(case when dropped is null and valid_to is null then 1 end) over (partition by key_text) as open_versions
  from ({{template "placed" .}}) as versions
) as neighbours
{{end}}

{{define "labelled versions"}}
select *,
  case when dropped is not null then 'removed: ' || dropped else substr(
    case when valid_from is distinct from was_from then ', new start' else '' end
    || case when valid_to is not distinct from was_to then '' when valid_to is null then ', opened' when was_to is null then ', closed' else ', new end' end
    || case when new_flag is not null then ', flag set' else '' end || case when needs_id then ', new id' else '' end, 3) end as change
from (
  select *,
    case when {{.SetsFlag}} and {{template "flag is wrong" .}} and ({{.Fixes "wrong_flag"}} or (valid_to is distinct from was_to)) then not flag end as new_flag,
    case when id is null then {{.Fixes "null_id"}} else {{and (ne .ID "") (.Fixes "repeated_id")}}
      and row_number() over (partition by id, dropped order by valid_from, valid_to nulls last, row_id) > 1 end as needs_id
  from {{.Decided}}
) as versions
{{end}}

{{/* A flag that is text is spelled as in the table's other rows. */}}
{{define "flag value" -}}
{{if .IsText -}}
case when d.new_flag then coalesce((select max({{.Column}}) from {{.R.History}} as t where {{.R.Flag}}), 'Y')
    else coalesce((select max({{.Column}}) from {{.R.History}} as t where not {{.R.Flag}}), 'N') end
{{- else if .IsNumber}}case when d.new_flag then 1 else 0 end{{else}}d.new_flag{{end}}
{{- end}}

{{define "list of changes"}}
select {{template "key for people" .}} as {{.Quote "key"}}, change as "change", was_from as "valid_from", was_to as "valid_to",
  case when dropped is null then valid_from end as "new_valid_from", case when dropped is null then valid_to end as "new_valid_to"
from {{.Decided}} where change <> ''
order by {{template "keys" .}}, was_from, was_to, row_id
{{end}}

{{define "mended rows"}}
select {{join .Selected ",\n  "}}
from {{.Rows}} as t join {{.Decided}} as d on d.row_id = t.{{.Own}}row
where d.dropped is null and d.key_text in (select key_text from {{.Decided}} where change <> '')
{{end}}

{{define "mended table" -}}
select t.* from {{.R.History}} as t
left join (select key_text as {{.R.Own}}key from {{.Mended.Keys}}) as mended on {{.R.Own}}key = {{.R.KeyText}}
where {{.R.Own}}key is null
union all
select * from {{.Mended.Rows}}
{{- end}}

{{define "later starts"}}partition by its_key order by its_start rows between 1 following and unbounded following{{end}}

{{define "same start"}}partition by key_text, is_placed, valid_from order by valid_to nulls last, copy, row_id{{end}}

{{define "line of time"}}partition by key_text, is_placed order by valid_from, valid_to nulls last, row_id{{end}}
