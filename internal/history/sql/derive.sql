{{/*
Types 0, 1, 3 and 6 are all functions of a key's versions in order. A source row that
starts no version, and only overwrites, takes part as if it were the last of them.
Only the rows that come out otherwise than they are stored are written.
*/}}
{{define "derive"}}
  select * from (
    select row_id
      {{- range .Derived}}, {{.Alias}},
      {{if eq .Role "first"}}first_value({{.Of.Alias}}) over ({{template "all versions" $}})
      {{- else if eq .Role "last"}}last_value({{.Of.Alias}}) over ({{template "all versions" $}})
      {{- else if eq .Role "before this"}}previous_{{.Of.Alias}}
      {{- else}}case when last_value(spell_{{.Of.Alias}}) over ({{template "all versions" $}}) = 0 then first_value({{.Alias}}) over ({{template "all versions" $}})
        {{- if eq .Role "before last"}} else last_value(previous_{{.Of.Alias}}) over ({{template "all versions" $}})
        {{- else}}
        {{- /* An updated_at that did not move cannot date a second change. */}}
        when last_value(since_{{.Of.Alias}}) over ({{template "all versions" $}}) <= first_value({{.Alias}}) over ({{template "all versions" $}})
          then greatest({{$.RunTime}}, {{$.NextMicrosecond (print "first_value(" .Alias ") over (" (include "all versions" $) ")")}})
        else last_value(since_{{.Of.Alias}}) over ({{template "all versions" $}})
        {{- end}} end
      {{- end}} as new_{{.Alias}}
      {{- end}}
    from ({{template "spells" .}}) as spells
  ) as derived
  where {{range $i, $column := .Derived}}{{if $i}} or {{end}}new_{{.Alias}} is distinct from {{.Alias}}{{end}}
{{end}}

{{/* A spell is a series of versions with one value in a column. */}}
{{define "spells" -}}
{{if .Remembered -}}
select *{{range .Remembered}},
      first_value(before_{{.Alias}}) over (partition by {{template "keys" $}}, spell_{{.Alias}} order by valid_from) as previous_{{.Alias}},
      first_value(valid_from) over (partition by {{template "keys" $}}, spell_{{.Alias}} order by valid_from) as since_{{.Alias}}
      {{- end}}
    from (
      select *{{range .Remembered}},
        count(case when place > 1 and {{not ($.NeverMoves .)}} and {{.Alias}} is distinct from before_{{.Alias}} then 1 end)
          over ({{template "in order" $}} rows unbounded preceding) as spell_{{.Alias}}
        {{- end}}
      from (
        select *, row_number() over ({{template "in order" .}}) as place
          {{- range .Remembered}}, lag({{.Alias}}) over ({{template "in order" $}}) as before_{{.Alias}}{{end}}
        from ({{template "versions and overwrites" .}}) as line
      ) as compared
    ) as numbered
{{- else}}{{template "versions and overwrites" .}}{{end}}
{{- end}}

{{define "in order"}}partition by {{template "keys" .}} order by valid_from{{end}}

{{define "among the changed keys"}}
{{(index .Keys 0).Indexed}} in (select k1 from {{or .Rebuilt .Differences}} where outcome is not null)
{{end}}

{{define "all versions"}}{{template "in order" .}} rows between unbounded preceding and unbounded following{{end}}

{{define "versions and overwrites"}}
          select v.* from (
            select {{range .Keys}}{{.Indexed}} as {{.Alias}}, {{end}}{{.Row}} as row_id, {{.From}} as valid_from
              {{- range .Sources}}, {{$.Exact .StoredName .Type}} as {{.Alias}}{{end}}
              {{- range .Derived}}, {{$.Exact .Name .Type}} as {{.Alias}}{{end}}
            from {{.History}} as t
          ) as v
          {{- if .AllKeys}}
          where not ({{template "key is null" .}})
          {{- else}}
          join (select distinct {{template "keys" .}} from {{or .Rebuilt .Differences}} where outcome is not null) as c on {{.SameKey "v" "c"}}
          {{- end}}
          {{- if not .Rebuilt}}
          union all
          select {{template "keys" .}}, null, starts_at{{range .Sources}}, {{.Alias}}{{end}}{{range .Derived}}, null{{end}}
          from {{.Changes}} as c where outcome = 'overwritten'
          {{- end}}
{{end}}

{{/* Examples of what a change of a column's type would destroy. */}}
{{define "keys with several values"}}
select {{template "key for people" .Plan}}
from ({{template "versions" .Plan}}) as versions
group by {{template "keys" .Plan}}
{{- with .Column.Of.Alias}}
having count(distinct {{.}}) > 1 or count({{.}}) between 1 and count(*) - 1
{{- end}}
order by {{template "keys" .Plan}}
limit 5
{{end}}

{{define "keys with a value"}}
select {{template "key for people" .Plan}}
from (
  select distinct {{range $i, $key := .Plan.Keys}}{{if $i}}, {{end}}{{.Indexed}} as {{.Alias}}{{end}}
  from {{.Plan.History}} where {{.Column.Name}} is not null
) as versions
order by {{template "keys" .Plan}}
limit 5
{{end}}

{{define "touched versions"}}
select version_id from ({{template "versions" .}}) as v
join (select distinct {{template "keys" .}} from {{or .Rebuilt .Differences}} where outcome is not null) as c on {{.SameKey "v" "c"}}
{{- with .Touched}}
union all {{.}}
{{- end}}
{{end}}
