{# One row for each combination of the columns that a relation has. #}
{% macro mini_dimension(relation, columns, mini_key='mini_key') -%}
  {%- set columns = asof.chosen_columns(none, columns or []) -%}
  {%- do asof.refuse_repeated([mini_key] + (columns | list), 'give mini_key another name') -%}
select distinct
  {{ asof.mini_key(columns) }} as {{ mini_key }}
  {%- for name, value in columns.items() %},
  {{ value }}{{ ' as ' ~ name if name != value }}
  {%- endfor %}
from {{ relation }}
{%- endmacro %}


{# The key of a row's combination, for facts to carry. #}
{% macro mini_key(columns) %}
  {% if not columns %}{{ asof.fail('a mini-dimension needs at least one column') }}{% endif %}
  {{ return(asof.hash_of(asof.chosen_columns(none, columns).values())) }}
{% endmacro %}


{# Each value is preceded by its length, so that no two lists of values are spelt alike. #}
{% macro hash_of(values) %}
  {% set parts = [] %}
  {% for value in values %}
    {% set text = 'cast(' ~ value ~ ' as varchar)' %}
    {% do parts.append('coalesce(length(' ~ text ~ ") || ':' || " ~ text ~ ", '-')") %}
  {% endfor %}
  {{ return('md5(' ~ parts | join(' || ') ~ ')') }}
{% endmacro %}
