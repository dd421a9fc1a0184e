{% macro trino__type_string() %}varchar{% endmacro %}
{% macro trino__type_float() %}double{% endmacro %}
{% macro trino__type_numeric() %}decimal(28, 6){% endmacro %}

{% macro trino__safe_cast(field, type) %}try_cast({{ field }} as {{ type }}){% endmacro %}
{% macro trino__hash(field) %}lower(to_hex(md5(to_utf8(cast({{ field }} as varchar))))){% endmacro %}
{% macro trino__any_value(expression) %}min({{ expression }}){% endmacro %}
{% macro trino__right(string_text, length_expression) %} reverse(substr(reverse({{ string_text }}), 1, {{ length_expression }})){% endmacro %}

{% macro trino__split_part(string_text, delimiter_text, part_number) %} element_at(split({{ string_text }}, {{ delimiter_text }}), {{ part_number }}) {% endmacro %}

{% macro trino__listagg(measure, delimiter_text, order_by_clause, limit_num) -%}
  {% set gathered = 'array_agg(' ~ measure ~ ' ' ~ (order_by_clause or '') ~ ')' -%}
  array_join({{ 'slice(' ~ gathered ~ ', 1, ' ~ limit_num ~ ')' if limit_num else gathered }}, {{ delimiter_text }})
{%- endmacro %}

{% macro trino__array_construct(inputs, data_type) %}{{ 'array[' ~ inputs | join(', ') ~ ']' if inputs else 'null' }}{% endmacro %}
{% macro trino__array_append(array, new_element) %}concat({{ array }}, array[{{ new_element }}]){% endmacro %}
{% macro trino__array_concat(array_1, array_2) %}concat({{ array_1 }}, {{ array_2 }}){% endmacro %}

{% macro trino__current_timestamp() %}current_timestamp{% endmacro %}
{% macro trino__current_timestamp_backcompat() %} cast(current_timestamp as timestamp) {% endmacro %}
{% macro trino__snapshot_get_time() %}current_timestamp{% endmacro %}
{% macro trino__dateadd(datepart, interval, from_date_or_timestamp) %}date_add('{{ datepart }}', {{ interval }}, {{ from_date_or_timestamp }}){% endmacro %}

{# It counts the boundaries that are crossed. Going back to the same day of the week counts one more, because it does under dbt. #}
{% macro trino__datediff(first_date, second_date, datepart) -%}
  {% set start, end = 'cast(' ~ first_date ~ ' as timestamp)', 'cast(' ~ second_date ~ ' as timestamp)' -%}
  (date_diff('{{ datepart }}', date_trunc('{{ datepart }}', {{ start }}), date_trunc('{{ datepart }}', {{ end }}))
    {%- if datepart == 'week' %} - if({{ start }} > {{ end }} and dow({{ start }}) = dow({{ end }}), 1, 0){% endif %})
{%- endmacro %}

{# A sequence holds at most 10,000 numbers. #}
{% macro trino__generate_series(upper_bound) %}
  select high * 1000 + low as generated_number
  from unnest(sequence(0, {{ upper_bound }} / 1000)) as thousands (high) cross join unnest(sequence(1, 1000)) as units (low)
  where high * 1000 + low <= {{ upper_bound }}
{% endmacro %}

{% macro trino__date_spine(datepart, start_date, end_date) %}
  {{ dbt.default__date_spine(datepart, 'cast(' ~ start_date ~ ' as date)', 'cast(' ~ end_date ~ ' as date)') }}
{% endmacro %}

{% macro trino__list_schemas(database) %}
  {{ return(run_query('select schema_name from ' ~ information_schema_name(database) ~ '.schemata')) }}
{% endmacro %}

{% macro trino__truncate_relation(relation) %}{% do run_query('delete from ' ~ relation) %}{% endmacro %}

{% macro trino__drop_relation(relation) -%}
  {% do run_query('drop ' ~ (relation.type or 'table') | replace('_', ' ') ~ ' if exists ' ~ relation) %}
{%- endmacro %}

{% macro trino__rename_relation(from_relation, to_relation) -%}
  {% do run_query('alter ' ~ (from_relation.type or 'table') | replace('_', ' ') ~ ' ' ~ from_relation ~ ' rename to ' ~ to_relation) %}
{%- endmacro %}

{% macro trino__alter_column_type(relation, column_name, new_column_type) -%}
  {% call statement() %}alter table {{ relation }} alter column {{ adapter.quote(column_name) }} set data type {{ new_column_type }}{% endcall %}
{%- endmacro %}

{# There are no temporary tables. #}
{% macro trino__make_temp_relation(base_relation, suffix) %}{{ return(dbt.default__make_intermediate_relation(base_relation, suffix)) }}{% endmacro %}
{% macro trino__create_table_as(temporary, relation, compiled_code, language) %}{{ dbt.default__create_table_as(false, relation, compiled_code, language) }}{% endmacro %}
