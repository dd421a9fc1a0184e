{{/* The number of the one column that differs from the version before: 0 if none does, and NULL if several do. */}}
{{define "sole causes"}}
select culprit, count(*)
from (
  select case when first_differing = last_differing then first_differing end as culprit
  from (
    select case when false then 0{{range $i, $check := .In.Checks}} when {{template "it differs" .}} then {{$i}} + 1{{end}} else 0 end as first_differing,
      greatest(0{{range $i, $check := .In.Checks}}, case when {{template "it differs" .}} then {{$i}} + 1 else 0 end{{end}}) as last_differing
    from ({{template "checked values" .In}} order by valid_from desc limit {{.Sample}}) as later
    join ({{template "checked values" .In}}) as earlier on {{.In.SameKey "later" "earlier"}} and earlier.valid_to = later.valid_from
  ) as changes
) as judged
group by culprit
{{end}}

{{define "checked values" -}}
select {{range .Keys}}{{.Stored}} as {{.Alias}}, {{end}}{{range .Checks}}{{.Stored}} as {{.Alias}}, {{end}}
      {{.Validity.From}} as valid_from, {{.Validity.To}} as valid_to
    from {{.History}} as t
    where not {{.Validity.IsMarker}} and {{.Validity.From}} is not null
{{- end}}

{{define "it differs"}}later.{{.Alias}} is distinct from earlier.{{.Alias}}{{end}}
