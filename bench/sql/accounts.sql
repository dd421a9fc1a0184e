{{/* The source's columns for each key i at version v of the relation k. Every version differs from the one before. */}}
{{define "columns" -}}
{{if eq .Key "text"}}md5(cast(i as text)) as id
{{- else if eq .Key "list"}}cast(i % 1000 as integer) as tenant, cast((i - i % 1000) / 1000 as bigint) as id
{{- else}}i as id{{end}},
  'Account ' || i as name, 'user' || i || '@example.com' as email,
  (array['free', 'team', 'business', 'enterprise'])[1 + (i + v) % 4] as plan,
  {{.Random "i * 8 + v" 1}} % 500 as seats,
  cast({{.Random "i * 8 + v" 2}} % 100000 * 0.01 as decimal(18, 2)) as mrr,
  (array['DE', 'US', 'FR', 'JP', 'BR'])[1 + {{.Random "i" 3}} % 5] as country,
  'City ' || {{.Random "i" 4}} % 2000 as city,
  {{.Random "i * 8 + v" 5}} % 2 = 0 as active,
  date '2014-01-01' + cast(i % 2000 as integer) as signed_up,
  {{- range $n, $name := .Extra}}
  {{if $.IsText $n}}'Label ' || {{end}}{{$.Random "i" $n}} % 10000 as {{$name}},
  {{- end}}
  {{template "time" "v"}} + interval '1 hour' as last_login,
  {{template "time" "v"}} as updated_at
{{- end}}

{{define "time"}}timestamp '2020-01-01' + (({{.}}) * 2592000 + i % 86400) * interval '1 second'{{end}}

{{define "keys"}}generate_series(cast(0 as bigint), {{.}} - 1) as series(i){{end}}

{{/* The source as the history last saw it. */}}
{{define "source before"}}
create table accounts as
select {{template "columns" .}}
from (select i, 3 as v from {{template "keys" .Keys}}) as k
{{end}}

{{/* The source after some keys changed, 0.2% came and 0.1% went. */}}
{{define "source after"}}
create table accounts as
select {{template "columns" .}}
from (
  select i, case when {{.Random "i" 6}} % 100 < {{.Changed}} then 4 else 3 end as v
  from {{template "keys" (printf "%d * 1.002" .Keys | printf "cast(%s as bigint)")}}
  where {{.Random "i" 7}} % 1000 <> 0
) as k
{{end}}

{{/* The meta columns of an open version of the source row s. */}}
{{define "open version" -}}
md5({{if eq .Key "list"}}s.tenant || '|' || {{end}}s.id || '|' || cast(s.updated_at as text)) as dbt_scd_id,
  s.updated_at as dbt_updated_at, s.updated_at as dbt_valid_from
{{- end}}

{{/* Four versions of each key, stored in the order in which four runs would write them. */}}
{{define "history"}}
{{- range $v := 4}}
{{if $v}}insert into history{{else}}create table history as{{end}}
select {{join $.Names ", "}}, {{template "open version" $}},
  {{if eq $v 3}}cast(null as timestamp){{else}}ends_at{{end}} as dbt_valid_to
  {{- if $.Markers}}, cast('False' as text) as dbt_is_deleted{{end}}
from (
  select {{template "columns" $}}, {{template "time" "v + 1"}} as ends_at
  from (select i, {{$v}} as v from {{template "keys" $.Keys}}) as k
) as s;
{{- end}}
{{end}}

{{/* What the next run must write, worked out beforehand so that the write can be timed alone. */}}
{{define "stage write"}}
create table to_open as
select s.*, {{template "open version" .}}, cast(null as timestamp) as dbt_valid_to
from accounts as s
{{- if not .FirstLoad}}
where not exists (select 1 from history as h where h.id = s.id and h.updated_at = s.updated_at);
create table to_close as
select h.{{.RowID}} as place, coalesce(s.updated_at, localtimestamp) as ends_at
from history as h left join accounts as s on h.id = s.id
where h.dbt_valid_to is null and s.updated_at is distinct from h.updated_at
order by place
{{- end}}
{{end}}

{{define "bare write"}}
begin;
{{- if .FirstLoad}}
create table history as select * from to_open;
{{- else}}
update history set dbt_valid_to = ends_at from to_close where history.{{.RowID}} = place;
insert into history select * from to_open;
{{- end}}
{{end}}

{{/* The size and hash of the history, without what depends on the run's clock. */}}
{{define "fingerprint"}}
select count(*) || ' versions, ' || count(dbt_valid_to) || ' closed, hash ' || sum({{.Hash (include "timeless" .)}}) as fingerprint
from history
{{end}}

{{define "timeless" -}}
{{$clock := "timestamp '2021-01-01'" -}}
{{join .Names ", "}}{{if .Markers}}, dbt_is_deleted{{end}},
  case when dbt_valid_from < {{$clock}} then dbt_scd_id end
{{- range .MetaTimes}},
  case when {{.}} > {{$clock}} then {{$clock}} else cast({{.}} as timestamp) end
{{- end}}
{{- end}}
