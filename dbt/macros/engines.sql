{# What the engines spell differently. #}

{# A boolean that fails the query with a message. #}
{% macro raise(message) %}{{ return(adapter.dispatch('raise', 'asof')(message)) }}{% endmacro %}
{% macro default__raise(message) %}cast({{ message }} as boolean){% endmacro %}
{% macro duckdb__raise(message) %}error({{ message }}){% endmacro %}
{% macro trino__raise(message) %}cast(fail({{ message }}) as boolean){% endmacro %}


{# True, unless the condition holds. Snowflake may work out a branch that is not taken, so there none can fail. #}
{% macro raise_if(condition, message) %}{{ return(adapter.dispatch('raise_if', 'asof')(condition, message)) }}{% endmacro %}
{% macro default__raise_if(condition, message) %}case when {{ condition }} then {{ asof.raise(message) }} else true end{% endmacro %}
{% macro snowflake__raise_if(condition, message) %}cast(case when {{ condition }} then {{ message }} else 'true' end as boolean){% endmacro %}


{% macro md5(text) %}{{ return(adapter.dispatch('md5', 'asof')(text)) }}{% endmacro %}
{% macro default__md5(text) %}md5({{ text }}){% endmacro %}
{% macro trino__md5(text) %}lower(to_hex(md5(to_utf8({{ text }})))){% endmacro %}


{# A time in a form whose text does not depend on the session's zone. #}
{% macro epoch(time) %}{{ return(adapter.dispatch('epoch', 'asof')(time)) }}{% endmacro %}
{% macro default__epoch(time) %}extract(epoch from {{ time }}){% endmacro %}
{% macro snowflake__epoch(time) %}date_part(epoch_microsecond, {{ time }}){% endmacro %}
{% macro trino__epoch(time) %}to_iso8601({{ time }}){% endmacro %}


{# An equality that holds for two NULLs, and that a hash join can use. #}
{% macro same(left, right) %}{{ return(adapter.dispatch('same', 'asof')(left, right)) }}{% endmacro %}
{% macro default__same(left, right) %}{{ left }} is not distinct from {{ right }}{% endmacro %}

{# Arrays compare NULLs as equal, but only within one type. Each case gives its side the common type, and is folded away. #}
{% macro postgres__same(left, right) -%}
  array[case when true then {{ left }} else {{ right }} end] = array[case when false then {{ left }} else {{ right }} end]
{%- endmacro %}

{% macro trino__same(left, right) -%}
  filter(array[{{ left }}], part -> part is not null) = filter(array[{{ right }}], part -> part is not null)
{%- endmacro %}


{% macro has_asof_join(key) %}{{ return(adapter.dispatch('has_asof_join', 'asof')(key)) }}{% endmacro %}
{% macro default__has_asof_join(key) %}{{ return(false) }}{% endmacro %}

{# It matches no NULL, even with "is not distinct from", so it cannot serve a key of several columns. #}
{% macro duckdb__has_asof_join(key) %}{{ return(key | length == 1) }}{% endmacro %}
