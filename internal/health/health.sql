{{define "runs"}}
select run, run_at, written_at, kind, outcome, coalesce(source, ''), coalesce(message, ''),
  new_keys, changed_keys, overwritten_keys, deleted_keys, unchanged_keys, skipped_keys, versions
from {{.Ledger}}
{{- with .Most}}
where run > (select max(run) - {{.}} from {{$.Ledger}})
{{- end}}
order by run
{{end}}

{{/* A table that asof took over had versions before its first run. */}}
{{define "versions at"}}
select coalesce(max(case when run_at <= {{.At}} then versions end),
  min(case when outcome = 'created' then 0 else versions - new_keys - changed_keys end), 0)
from {{.Ledger}}
where outcome in ('created', 'recorded') and run >= (select coalesce(max(run), 0) from {{.Ledger}} where outcome in ('created', 'created, undone'))
{{end}}

{{define "size"}}
select count(*), count(case when {{.Validity.IsOpen}} then 1 end), count(case when {{.Validity.From}} > {{.Since}} then 1 end)
from {{.History}} as t
{{end}}
