{% macro duckdb__any_value(expression) %}arbitrary({{ expression }}){% endmacro %}

{% macro duckdb__split_part(string_text, delimiter_text, part_number) %} string_split({{ string_text }}, {{ delimiter_text }})[{{ part_number }}] {% endmacro %}

{% macro duckdb__dateadd(datepart, interval, from_date_or_timestamp) -%}
  {% set step = {'quarter': '3 month', 'week': '7 day'}.get(datepart | lower, '1 ' ~ datepart) -%}
  ({{ from_date_or_timestamp }} + cast({{ interval }} as bigint) * interval {{ step }})
{%- endmacro %}

{# Weeks count the Sundays that are crossed. DuckDB's own weeks begin on Monday, hence the shift by a day.
   Going back to the same day of the week counts one more, because it does under dbt. #}
{% macro duckdb__datediff(first_date, second_date, datepart) -%}
  {% if datepart == 'week' -%}
    {% set start, end = '(' ~ first_date ~ ')::timestamp', '(' ~ second_date ~ ')::timestamp' -%}
    (date_diff('day', date_trunc('week', {{ start }}::date + 1), date_trunc('week', {{ end }}::date + 1)) // 7
      - ({{ start }} > {{ end }} and isodow({{ start }}) = isodow({{ end }}))::integer)
  {%- else -%}
    (date_diff('{{ datepart }}', {{ first_date }}::timestamp, {{ second_date }}::timestamp))
  {%- endif %}
{%- endmacro %}

{% macro adapter_external_root() %}{{ return(target.external_root) }}{% endmacro %}
{% macro location_exists(location) %}{{ return(adapter.location_exists(location)) }}{% endmacro %}
