{# dbt's cross-database macros, in the SQL that most engines share. An engine's own file has what differs. #}

{% macro default__type_string() %}{{ api.Column.translate_type('string') }}{% endmacro %}
{% macro default__type_int() %}integer{% endmacro %}
{% macro default__type_bigint() %}bigint{% endmacro %}
{% macro default__type_float() %}float{% endmacro %}
{% macro default__type_numeric() %}numeric(28,6){% endmacro %}
{% macro default__type_boolean() %}boolean{% endmacro %}
{% macro default__type_timestamp() %}timestamp{% endmacro %}

{% macro default__cast(field, type) %} cast({{ field }} as {{ type }}) {% endmacro %}
{% macro default__safe_cast(field, type) %}{{ dbt.cast(field, type) }}{% endmacro %}
{% macro default__cast_bool_to_text(field) %}{{ dbt.cast(field, api.Column.translate_type('string')) }}{% endmacro %}

{% macro default__except() %} except {% endmacro %}
{% macro default__intersect() %} intersect {% endmacro %}
{% macro default__equals(expr1, expr2) -%}
  ({{ expr1 }} {{ 'is not distinct from' if adapter.behavior.enable_truthy_nulls_equals_macro else '=' }} {{ expr2 }})
{%- endmacro %}

{% macro default__concat(fields) %}{{ fields | join(' || ') }}{% endmacro %}
{% macro default__hash(field) %}md5(cast({{ field }} as {{ api.Column.translate_type('string') }})){% endmacro %}
{% macro default__length(expression) %} length({{ expression }}){% endmacro %}
{% macro default__position(substring_text, string_text) %} position({{ substring_text }} in {{ string_text }}){% endmacro %}
{% macro default__replace(field, old_chars, new_chars) %} replace({{ field }}, {{ old_chars }}, {{ new_chars }}) {% endmacro %}
{% macro default__right(string_text, length_expression) %} right({{ string_text }}, {{ length_expression }}){% endmacro %}
{% macro default__split_part(string_text, delimiter_text, part_number) %} split_part({{ string_text }}, {{ delimiter_text }}, {{ part_number }}) {% endmacro %}
{% macro default__string_literal(value) %}'{{ value }}'{% endmacro %}
{% macro default__escape_single_quotes(expression) %}{{ expression | replace("'", "''") }}{% endmacro %}

{% macro default__any_value(expression) %}any_value({{ expression }}){% endmacro %}
{% macro default__bool_or(expression) %}bool_or({{ expression }}){% endmacro %}

{% macro listagg(measure, delimiter_text="','", order_by_clause=none, limit_num=none) %}
  {{ return(adapter.dispatch('listagg', 'dbt')(measure, delimiter_text, order_by_clause, limit_num)) }}
{% endmacro %}
{% macro default__listagg(measure, delimiter_text, order_by_clause, limit_num) -%}
  {% if limit_num -%}
    array_to_string((array_agg({{ measure }} {{ order_by_clause or '' }}))[1:{{ limit_num }}], {{ delimiter_text }})
  {%- else -%}
    string_agg({{ measure }}, {{ delimiter_text }} {{ order_by_clause or '' }})
  {%- endif %}
{%- endmacro %}

{% macro array_construct(inputs=[], data_type='integer') %}
  {{ return(adapter.dispatch('array_construct', 'dbt')(inputs, data_type)) }}
{% endmacro %}
{% macro default__array_construct(inputs, data_type) %} array[{{ inputs | join(', ') }}]{{ '::' ~ data_type ~ '[]' if not inputs }} {% endmacro %}
{% macro default__array_append(array, new_element) %}array_append({{ array }}, {{ new_element }}){% endmacro %}
{% macro default__array_concat(array_1, array_2) %}array_cat({{ array_1 }}, {{ array_2 }}){% endmacro %}

{% macro default__current_timestamp() %}now(){% endmacro %}
{% macro default__current_timestamp_backcompat() %} current_timestamp::timestamp {% endmacro %}
{% macro default__current_timestamp_in_utc_backcompat() %}{{ dbt.current_timestamp_backcompat() }}{% endmacro %}
{% macro default__snapshot_get_time() %}{{ dbt.current_timestamp() }}::timestamp{% endmacro %}
{% macro default__date(year, month, day) %}cast('{{ modules.datetime.date(year, month, day) }}' as date){% endmacro %}
{% macro default__date_trunc(datepart, date) %}date_trunc('{{ datepart }}', {{ date }}){% endmacro %}
{% macro default__dateadd(datepart, interval, from_date_or_timestamp) %} dateadd({{ datepart }}, {{ interval }}, {{ from_date_or_timestamp }}) {% endmacro %}
{% macro default__datediff(first_date, second_date, datepart) %}datediff({{ datepart }}, {{ first_date }}, {{ second_date }}){% endmacro %}

{% macro default__last_day(date, datepart) %}{{ dbt.default_last_day(date, datepart) }}{% endmacro %}
{% macro default_last_day(date, datepart) -%}
  {% set next_period = dbt.dateadd(datepart, 1, dbt.date_trunc(datepart, date)) -%}
  cast({{ dbt.dateadd('day', -1, next_period) }} as date)
{%- endmacro %}

{% macro default__generate_series(upper_bound) %}
  select n as generated_number from generate_series(1, {{ upper_bound }}) as series (n)
{% endmacro %}

{% macro default__get_powers_of_two(upper_bound) %}
  {% if upper_bound <= 0 %}{{ exceptions.raise_compiler_error('the upper bound must be above 0') }}{% endif %}
  {% for power in range(1, 100) if 2 ** power >= upper_bound %}{{ return(power) }}{% endfor %}
{% endmacro %}

{% macro default__get_intervals_between(start_date, end_date, datepart) %}
  {{ return(run_query('select ' ~ dbt.datediff(start_date, end_date, datepart))[0][0] if execute else 1) }}
{% endmacro %}

{% macro default__date_spine(datepart, start_date, end_date) %}
  select * from (
    select {{ dbt.dateadd(datepart, 'generated_number - 1', start_date) }} as date_{{ datepart }}
    from ({{ dbt.generate_series(dbt.get_intervals_between(start_date, end_date, datepart)) }}) as steps
  ) as spine
  where date_{{ datepart }} <= {{ end_date }}
{% endmacro %}
