{% macro snowflake__current_timestamp() %}convert_timezone('UTC', current_timestamp()){% endmacro %}
{% macro snowflake__snapshot_get_time() %}to_timestamp_ntz({{ dbt.current_timestamp() }}){% endmacro %}
{% macro snowflake__current_timestamp_in_utc_backcompat() %} convert_timezone('UTC', current_timestamp::timestamp)::timestamp {% endmacro %}

{% macro snowflake__array_construct(inputs, data_type) %}array_construct({{ inputs | join(', ') }}){% endmacro %}
{% macro snowflake__bool_or(expression) %}boolor_agg({{ expression }}){% endmacro %}
{% macro snowflake__escape_single_quotes(expression) %}{{ expression | replace("'", "\\'") }}{% endmacro %}

{% macro snowflake__cast(field, type) -%}
  {% if type | lower in ['geography', 'geometry'] %} to_{{ type }}({{ field }}) {% else %} cast({{ field }} as {{ type }}) {% endif %}
{%- endmacro %}

{# try_cast reads only text, and gives no variant. #}
{% macro snowflake__safe_cast(field, type) -%}
  {% if type | lower in ['geography', 'geometry'] %} try_to_{{ type }}({{ field }})
  {% elif type | lower == 'variant' %}{{ dbt.cast(field, type) }}
  {% else %} try_cast({{ dbt.string_literal(field) if field is number else field }} as {{ type }}) {% endif %}
{%- endmacro %}

{% macro snowflake__listagg(measure, delimiter_text, order_by_clause, limit_num) -%}
  {% set order = 'within group (' ~ order_by_clause ~ ')' if order_by_clause else '' -%}
  {% if limit_num -%}
    array_to_string(array_slice(array_agg({{ measure }}) {{ order }}, 0, {{ limit_num }}), {{ delimiter_text }})
  {%- else -%}
    listagg({{ measure }}, {{ delimiter_text }}) {{ order }}
  {%- endif %}
{%- endmacro %}

{# seq4 alone may leave gaps. #}
{% macro snowflake__generate_series(upper_bound) %}
  select row_number() over (order by seq4()) as generated_number from table(generator(rowcount => {{ upper_bound }}))
{% endmacro %}

{% macro snowflake__list_schemas(database) %}
  {{ return(run_query('select schema_name from ' ~ information_schema_name(database) ~ '.schemata')) }}
{% endmacro %}

{# A temporary table has a schema like any other, and a name without one would move a table to the session's. #}
{% macro snowflake__make_temp_relation(base_relation, suffix) %}{{ return(make_intermediate_relation(base_relation, suffix)) }}{% endmacro %}
{% macro snowflake__create_table_as(temporary, relation, compiled_code, language) -%}
  create or replace {{ 'temporary' if temporary else 'transient' }} table {{ relation }} as (
    {{ compiled_code }}
  );
{%- endmacro %}
{% macro snowflake__rename_relation(from_relation, to_relation) -%}
  {% do run_query('alter ' ~ (from_relation.type or 'table') ~ ' ' ~ from_relation ~ ' rename to ' ~ to_relation) %}
{%- endmacro %}
