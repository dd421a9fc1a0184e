{# Generic tests of a history. Each selects what is wrong. The key is the tested column, the argument key, or the snapshot's own. #}

{% test no_overlap(model, column_name=none, key=none) %}
{{ asof.neighbours_where('asof_end > asof_next_start', asof.describe(model, key or column_name, **kwargs)) }}
{% endtest %}


{% test no_gap(model, column_name=none, key=none) %}
{{ asof.neighbours_where('asof_next_start > asof_end', asof.describe(model, key or column_name, **kwargs)) }}
{% endtest %}


{% test one_current_version(model, column_name=none, key=none) %}
{%- set history = asof.describe(model, key or column_name, **kwargs) %}
select {{ asof.shown_key(history) }}, count(*) as current_versions
from ({{ asof.versions(history) }}) as versions
where asof_end = {{ asof.never() }}
group by {{ asof.key_parts(history) | join(', ') }}
having count(*) > 1
{% endtest %}


{# A key counts as deleted if it ends in a delete marker or, with against, if that relation no longer has it. #}
{% test has_current_version(model, column_name=none, key=none, against=none) %}
{%- set history = asof.describe(model, key or column_name, **kwargs) %}
{%- if not against and (history.config.get('hard_deletes') == 'invalidate' or history.config.get('invalidate_hard_deletes')) %}
  {{ asof.fail('in ' ~ model ~ ' a deleted key looks like one that lost its current version; name its source in against') }}
{%- endif %}
select {{ asof.shown_key(history) }}, last_valid_from
from (
  select {{ asof.key_parts(history) | join(', ') }}, max(asof_start) as last_valid_from
  from ({{ asof.versions(history) }}) as versions
  group by {{ asof.key_parts(history) | join(', ') }}
  having count(case when asof_end = {{ asof.never() }}{{ ' and not asof_is_marker' if against }} then 1 end) = 0
) as ended
{%- if against %}
where exists (
  select 1
  from (select {% for part in history.key %}{{ part }} as asof_key_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor %} from {{ against }}) as live
  where {{ asof.same_key({'fact_key': asof.key_parts(history, 'ended.')}, 'live') }}
)
{%- endif %}
{% endtest %}


{# sum is a list of columns, or a mapping from the model's columns to those of against. #}
{% test reconciles(model, against, column_name=none, sum=none, tolerance=0) %}
{%- set measures = asof.chosen_columns(none, sum or column_name or []) %}
with asof_model as (
  select count(*) as row_count{% for name in measures %}, sum({{ name }}) as sum_{{ loop.index }}{% endfor %} from {{ model }}
),
asof_source as (
  select count(*) as row_count{% for name in measures.values() %}, sum({{ name }}) as sum_{{ loop.index }}{% endfor %} from {{ against }}
)
select 'count(*)' as measure, m.row_count as in_model, s.row_count as in_source
from asof_model as m cross join asof_source as s
where m.row_count <> s.row_count
{%- for name in measures %}
union all
select 'sum({{ name | replace("'", "''") }})', m.sum_{{ loop.index }}, s.sum_{{ loop.index }}
from asof_model as m cross join asof_source as s
where coalesce(abs(m.sum_{{ loop.index }} - s.sum_{{ loop.index }}) > {{ tolerance }}, m.sum_{{ loop.index }} is distinct from s.sum_{{ loop.index }})
{%- endfor %}
{% endtest %}


{% macro neighbours_where(condition, history) -%}
select {{ asof.shown_key(history) }}, asof_start as valid_from, nullif(asof_end, {{ asof.never() }}) as valid_to, asof_next_start as next_valid_from
from (
  select *, lead(asof_start) over ({{ asof.by_key(history) }}) as asof_next_start
  from ({{ asof.versions(history) }}) as versions
) as neighbours
where {{ condition }}
{%- endmacro %}


{% macro shown_key(history) -%}
  {% for part, name in asof.key_names(history).items() %}{{ part }} as {{ name }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}
