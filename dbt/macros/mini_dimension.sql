{# One row for each combination of the columns that a history, or any relation, has had. #}
{% macro mini_dimension(history, columns, mini_key='mini_key') -%}
  {%- set history = asof.describe(history, **kwargs) -%}
  {%- set columns = asof.chosen_columns(none, columns or []) -%}
  {%- do asof.refuse_repeated([mini_key] + (columns | list), 'give mini_key another name') -%}
select distinct
  {{ asof.mini_key(columns) }} as {{ mini_key }}
  {%- for name, value in columns.items() %},
  {{ value }}{{ ' as ' ~ name if name != value }}
  {%- endfor %}
from {{ history.relation }}
{%- if history.is_marker %}
where not {{ history.is_marker }}
{%- endif %}
{%- endmacro %}


{# The key of a row's combination, for facts to carry. The order in which the columns are named does not change it. #}
{% macro mini_key(columns) %}
  {% if not columns %}{{ asof.fail('a mini-dimension needs at least one column') }}{% endif %}
  {{ return(asof.hash_of(asof.chosen_columns(none, columns) | dictsort | map('last'))) }}
{% endmacro %}


{# Each value is preceded by its length, so that no two lists of values are spelt alike. #}
{% macro hash_of(values) %}
  {% set parts = [] %}
  {% for value in values %}
    {% set text = 'cast(' ~ value ~ ' as varchar)' %}
    {% do parts.append('coalesce(cast(length(' ~ text ~ ") as varchar) || ':' || " ~ text ~ ", '-')") %}
  {% endfor %}
  {{ return(asof.md5(parts | join(' || '))) }}
{% endmacro %}
