{# What the engines spell differently. #}

{# A boolean that fails the query with a message. #}
{% macro raise(message) %}{{ return(adapter.dispatch('raise', 'asof')(message)) }}{% endmacro %}
{% macro default__raise(message) %}cast({{ message }} as boolean){% endmacro %}
{% macro duckdb__raise(message) %}error({{ message }}){% endmacro %}


{# An equality that holds for two NULLs, and that a hash join can use. #}
{% macro same(left, right) %}{{ return(adapter.dispatch('same', 'asof')(left, right)) }}{% endmacro %}
{% macro default__same(left, right) %}{{ left }} is not distinct from {{ right }}{% endmacro %}

{# Arrays compare NULLs as equal, but only within one type. Each case gives its side the common type, and is folded away. #}
{% macro postgres__same(left, right) -%}
  array[case when true then {{ left }} else {{ right }} end] = array[case when false then {{ left }} else {{ right }} end]
{%- endmacro %}


{% macro has_asof_join(key) %}{{ return(adapter.dispatch('has_asof_join', 'asof')(key)) }}{% endmacro %}
{% macro default__has_asof_join(key) %}{{ return(false) }}{% endmacro %}

{# It matches no NULL, even with "is not distinct from", so it cannot serve a key of several columns. #}
{% macro duckdb__has_asof_join(key) %}{{ return(key | length == 1) }}{% endmacro %}
