{# dbt's four generic tests. Each selects the rows that fail. #}

{% macro default__get_where_subquery(relation) %}
  {% set condition = config.get('where') %}
  {{ return('(select * from ' ~ relation ~ ' where ' ~ condition ~ ') dbt_subquery' if condition else relation) }}
{% endmacro %}

{% macro should_store_failures() %}
  {% set how, chosen = config.get('store_failures_as'), config.get('store_failures') %}
  {{ return(how != 'ephemeral' if how else flags.STORE_FAILURES if chosen is none else chosen) }}
{% endmacro %}

{% macro default__test_not_null(model, column_name) %}
select * from {{ model }} where {{ column_name }} is null
{% endmacro %}

{% macro default__test_unique(model, column_name) %}
select {{ column_name }} as unique_field, count(*) as n_records
from {{ model }}
group by 1
having count({{ column_name }}) > 1
{% endmacro %}

{% macro default__test_accepted_values(model, column_name, values, quote) %}
{% set mark = "'" if quote is none or quote else '' %}
select {{ column_name }} as value_field, count(*) as n_records
from {{ model }}
where {{ column_name }} not in ({% for value in values %}{{ mark ~ value ~ mark }}{{ ', ' if not loop.last }}{% endfor %})
group by 1
{% endmacro %}

{% macro default__test_relationships(model, column_name, to, field) %}
select from_field
from (select {{ column_name }} as from_field from {{ model }}) as child
where from_field is not null
  and not exists (select 1 from (select {{ field }} as to_field from {{ to }}) as parent where to_field = from_field)
{% endmacro %}
