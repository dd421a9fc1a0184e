{{define "count versions"}}
select count(*), {{with .HashedID}}count(distinct {{.}}){{else}}count(*){{end}}
from {{.History}} as t
{{end}}

{{define "count suspects"}}
select count(*) from ({{template "suspect keys" .}}) as suspects
{{end}}

{{/* What the checks read of each row. A version "holds" if there is a time at which it is valid. */}}
{{define "version facts" -}}
{{range .Keys}}{{.Stored}} as {{.Alias}}, {{end}}{{.Validity.From}} as valid_from, {{.Validity.To}} as valid_to,
      {{.Validity.IsMarker}} as is_marker, {{with .ID}}{{.}} is null{{else}}false{{end}} as lacks_id,
      {{with .Flag}}{{.}}{{else}}cast(null as boolean){{end}} as flag
{{- end}}

{{define "holds"}}(valid_from is not null and (valid_to is null or valid_from < valid_to)){{end}}

{{/* Whether a delete can be why nothing follows a version's end. */}}
{{define "may be deleted" -}}
(is_marker
{{- if .DeleteTimes}} or valid_to > {{.LastRun}} or valid_to = {{.NextMicrosecond "valid_from"}} or valid_to in ({{join .DeleteTimes ", "}})
{{- else if .KeysMayEnd}} or true{{end}})
{{- end}}

{{define "flag is wrong" -}}
coalesce(case when flag then valid_to <= {{.Now}} when not flag then valid_to is null and valid_from <= {{.Now}} and not is_marker end, false)
{{- end}}

{{/* The quick look: one sort. It passes a key only if each version is sound, and meets the next or may end there. */}}
{{define "suspect keys" -}}
select distinct {{template "keys" .}}
  from (
    select {{template "keys" .}}, valid_to, is_odd, may_end, lead(valid_from) over (partition by {{template "keys" .}} order by valid_from) as next_from
    from (
      select {{template "keys" .}}, valid_from, valid_to, {{template "may be deleted" .}} as may_end,
        {{template "key is null" .}} or not {{template "holds"}} or valid_from > {{.Now}} or lacks_id or {{template "flag is wrong" .}} as is_odd
      from (select {{template "version facts" .}} from {{.History}} as t) as facts
    ) as versions
  ) as neighbours
  where is_odd or case
    when next_from is null then valid_to is not null and not may_end
    else valid_to is null or valid_to > next_from or valid_to < next_from and not may_end end
{{- end}}

{{/* The close look: each version of a suspect key, with a column for each kind of damage. */}}
{{define "judged versions" -}}
select {{template "keys" .}}, valid_from, valid_to,
  not has_key as null_key,
  has_key and copy > 1 as duplicate,
  has_key and valid_to is null and open_versions > 1 as several_open,
  has_key and holds and next_from is not null and case
    when valid_to is null then next_to is not null
    else valid_to > next_from end as overlap,
  has_key and holds and is_furthest and valid_to < next_from and not {{template "may be deleted" .}} as gap,
  has_key and open_versions = 0 and valid_to = last_end and valid_to <= {{.Now}} and not {{template "may be deleted" .}} as no_current,
  valid_from = valid_to as empty_interval,
  valid_from > valid_to as inverted_interval,
  valid_from is null as no_start,
  valid_from > {{.Now}} as future_start,
  {{template "flag is wrong" .}} as wrong_flag,
  lacks_id as null_id
from (
  select {{template "keys" .}}, valid_from, valid_to, is_marker, lacks_id, flag, holds, copy, {{.HasKey "versions"}} as has_key,
    count(case when valid_to is null then 1 end) over (partition by {{template "keys" .}}) as open_versions,
    max(valid_to) over (partition by {{template "keys" .}}) as last_end,
    lead(valid_from) over ({{template "in order of start" .}}) as next_from, lead(valid_to) over ({{template "in order of start" .}}) as next_to,
    count(*) over ({{template "in order of start" .}}) = count(valid_to) over ({{template "in order of start" .}}) and valid_to = max(valid_to) over ({{template "in order of start" .}}) as is_furthest
  from (
    select {{range .Keys}}v.{{.Alias}}, {{end}}valid_from, valid_to, is_marker, lacks_id, flag, {{template "holds"}} as holds,
      row_number() over (partition by {{range $i, $_ := .Cells}}{{if $i}}, {{end}}c{{$i}}{{end}} order by valid_from) as copy
    from (
      select {{template "version facts" .}}{{range $i, $cell := .Cells}}, {{.}} as c{{$i}}{{end}}
      from {{.History}} as t
    ) as v
    join ({{template "suspect keys" .}}) as suspect on {{range $i, $key := .Keys}}{{if $i}} and {{end}}{{$.JoinOrBothNull (print "v." .Alias) (print "suspect." .Alias)}}{{end}}
  ) as versions
) as placed
{{- end}}

{{define "in order of start"}}partition by {{template "keys" .}}, holds order by valid_from, valid_to nulls last, copy{{end}}

{{define "damaged versions"}}
select {{template "keys" .}}, damage
from ({{template "judged versions" .}}) as judged
cross join (values {{range $i, $kind := .Kinds}}{{if $i}}, {{end}}('{{.}}'){{end}}) as kinds (damage)
where case damage{{range .Kinds}} when '{{.}}' then {{.}}{{end}} end and (damage = 'null_key' or not null_key)
{{end}}

{{define "versions that share an id"}}
select {{range .Keys}}{{.Stored}} as {{.Alias}}, {{end}}'repeated_id' as damage
from {{.History}} as t
where {{.ID}} in (select {{.ID}} from {{.History}} as t group by 1 having count(*) > 1)
{{end}}

{{define "damage in sum"}}
select damage, key_count, row_count, example
from (
  select damage, count(*) over (partition by damage) as key_count, cast(sum(copies) over (partition by damage) as bigint) as row_count,
    row_number() over (partition by damage order by {{template "keys" .Plan}}) as place, {{template "key for people" .Plan}} as example
  from (
    select damage, {{template "keys" .Plan}}, count(*) as copies
    from (
{{.Damaged}}
    ) as damaged
    group by damage, {{template "keys" .Plan}}
  ) as by_key
) as ranked
where place <= 5
order by damage, place
{{end}}

{{/* If the runs' own counts add up to what the last one left, nothing else has written in between. */}}
{{define "runs in sum"}}
select count(*), count(case when settings like '%"hard_deletes":"invalidate"%' then 1 end), count(case when kind <> 'extract' then 1 end),
  cast(sum(new_keys + changed_keys) as bigint), cast(sum(new_keys - deleted_keys) as bigint)
{{template "from recorded runs" .}}
{{end}}

{{/* A source may have a key several times, as an archive does. It differs only if each of those rows does. */}}
{{define "differences from the source"}}
select {{template "keys" .}}, min(damage) as damage from (
  select {{range .Keys}}coalesce(s.{{.Alias}}, h.{{.Alias}}) as {{.Alias}}, {{end}}
    case
      when not {{.HasKey "s"}} and not {{.HasKey "h"}} then null
      when not {{.HasKey "s"}} then '{{.Gone}}'
      when not {{.HasKey "h"}} then 'new_key'
      when {{template "a checked column differs" .}} then
        {{- if .UpdatedAt.Alias}} case when {{template "is newer" .}} then 'changed_key' else 'missed_change' end{{else}} 'changed_key'{{end}}
    end as damage
  from (
    select {{range .Keys}}{{.Incoming}} as {{.Alias}}, {{end}}{{range .Checks}}{{.Incoming}} as {{.Alias}}, {{end}}{{or .UpdatedAt.Incoming "0"}} as updated_at
    from (
{{.Source}}
    ) as source
  ) as s
  full join (
    select {{range .Keys}}{{.Stored}} as {{.Alias}}, {{end}}{{range .Checks}}{{.Stored}} as {{.Alias}}, {{end}}{{or .UpdatedAt.Stored "0"}} as updated_at
    from {{.History}} as t
    where {{.Validity.IsOpen}} and not {{.Validity.IsMarker}}
  ) as h on {{.SameKey "s" "h"}}
) as compared
group by {{template "keys" .}}
having count(damage) = count(*)
{{end}}
