{# A Type 2 dimension: one row for each version of a history. #}
{% macro dimension(history, key=none, columns=none, created_at=none, merge=false, surrogate_key='surrogate_key') -%}
  {%- set history = asof.describe(history, key, **kwargs) -%}
  {%- set columns = asof.chosen_columns(history, columns) -%}
  {%- set created_at = created_at or (history.config.get('meta') or {}).get('asof', {}).get('created_at') -%}
  {%- set key = asof.key_parts(history) -%}
  {%- set key_names = asof.key_names(history, columns) -%}
  {%- set own = [surrogate_key, 'valid_from', 'valid_to', 'is_current', 'version_number', 'is_stretched'] -%}
  {%- do asof.refuse_repeated(own + (key_names.values() | list) + (columns | list), 'rename or leave out the one in columns') -%}
  {%- set read = dict(columns, asof_created_at=asof.as_time(created_at, history.types)) if created_at else columns -%}
  {%- set end_of_time = "timestamp '9999-12-31'" -%}

with asof_versions as (
  {{ asof.versions(history, read, end_of_time) }}
    {%- if history.is_marker %} and not asof_is_marker{% endif %}
),

asof_neighbours as (
  select *,
    {%- if merge %}
    case when lag(asof_end) over ({{ asof.by_key(history) }}) = asof_start
      {%- for name, value in columns.items() %}
      {%- set compared = 'cast(' ~ name ~ ' as varchar)' if asof.type_of(value, history.types) in ['json', 'xml'] else name %}
      and lag({{ compared }}) over ({{ asof.by_key(history) }}) is not distinct from {{ compared }}
      {%- endfor %}
    then 0 else 1 end as asof_differs,
    {%- else %}
    row_number() over ({{ asof.by_key(history) }}) as version_number,
    {%- endif %}
    lead(asof_start) over ({{ asof.by_key(history) }}) as asof_next_start
  from asof_versions
),

asof_checked as (
  select *{% if merge %}, sum(asof_differs) over ({{ asof.by_key(history) }}) as version_number{% endif %}
  from asof_neighbours
  where {{ asof.refuse_overlap(history, 'asof_end > asof_next_start') }}
  {%- if merge %}
),

asof_merged as (
  select *, max(asof_end) over (partition by {{ key | join(', ') }}, version_number) as asof_merged_end
  from asof_checked
  {%- endif %}
)
{%- set end = 'asof_merged_end' if merge else 'asof_end' %}
{%- set birth = "timestamp '1900-01-01'" %}
{%- set birth = 'coalesce(asof_created_at, ' ~ birth ~ ')' if created_at else birth %}

select
  asof_id as {{ surrogate_key }},
  {%- for part, name in key_names.items() %}
  {{ part }} as {{ name }},
  {%- endfor %}
  {%- for name in columns %}
  {{ name }},
  {%- endfor %}
  case when version_number = 1 then least({{ birth }}, asof_start) else asof_start end as valid_from,
  {{ end }} as valid_to,
  {{ end }} = {{ end_of_time }} as is_current,
  cast(version_number as integer) as version_number,
  version_number = 1 and asof_start > {{ birth }} as is_stretched
{%- if merge %}
from asof_merged
where asof_differs = 1
{%- else %}
from asof_checked
{%- endif %}
{%- endmacro %}


{# The name under which each part of the key is shown, unless columns has it already. #}
{% macro key_names(history, columns={}) %}
  {% set taken, names = [], {} %}
  {% for name in columns %}{% do taken.append(asof.bare(name)) %}{% endfor %}
  {% for part in history.key %}
    {% set name = part if asof.is_name(part) else 'key_' ~ loop.index %}
    {% if asof.bare(name) not in taken %}{% do names.update({'asof_key_' ~ loop.index: name}) %}{% endif %}
  {% endfor %}
  {{ return(names) }}
{% endmacro %}
