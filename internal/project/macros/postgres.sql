{% macro postgres__any_value(expression) %}min({{ expression }}){% endmacro %}

{% macro postgres__current_timestamp_in_utc_backcompat() %} (current_timestamp at time zone 'utc')::timestamp {% endmacro %}

{# No parentheses around the sum, since dbt has none, and they would change what it means after a minus. #}
{% macro postgres__dateadd(datepart, interval, from_date_or_timestamp) %} {{ from_date_or_timestamp }} + (interval '{{
  '3 month' if datepart | lower == 'quarter' else '1 ' ~ datepart }}' * ({{ interval }})) {% endmacro %}

{# It counts the boundaries that are crossed: so many for each of the next larger part, plus the step within that.
   Going back to the same day of the week or a later one counts one more, because it does under dbt. #}
{% macro postgres__datediff(first_date, second_date, datepart) -%}
  {% set start, end = '(' ~ first_date ~ ')', '(' ~ second_date ~ ')' -%}
  {% set within = {
    'quarter': ('year', 4), 'month': ('year', 12), 'hour': ('day', 24), 'minute': ('hour', 60),
    'second': ('minute', 60), 'millisecond': ('minute', 60000), 'microsecond': ('minute', 60000000)} -%}
  {% if datepart == 'day' -%}
    ({{ end }}::date - {{ start }}::date)
  {%- elif datepart == 'week' -%}
    ({{ dbt.datediff(first_date, second_date, 'day') }} / 7
      + (date_part('dow', {{ start }}::timestamp) > date_part('dow', {{ end }}::timestamp))::integer
      - ({{ start }} > {{ end }})::integer)
  {%- elif datepart == 'year' or datepart in within -%}
    ({% if datepart in within %}{{ dbt.datediff(first_date, second_date, within[datepart][0]) }} * {{ within[datepart][1] }} + {% endif -%}
      floor(date_part('{{ datepart }}', {{ end }}::timestamp)) - floor(date_part('{{ datepart }}', {{ start }}::timestamp)))
  {%- else -%}
    {{ exceptions.raise_compiler_error('datediff has no part ' ~ datepart ~ ' on PostgreSQL; it has year, week, day, ' ~ within | join(', ')) }}
  {%- endif %}
{%- endmacro %}

{% macro postgres__information_schema_name(database) %}information_schema{% endmacro %}

{% macro postgres__list_schemas(database) %}
  {% do adapter.verify_database(database) %}
  {{ return(run_query('select nspname from pg_namespace')) }}
{% endmacro %}

{% macro postgres__create_schema(relation) %}
  {% do adapter.verify_database(relation.database) %}
  {% if relation.schema not in adapter.list_schemas(none) %}{% do dbt.default__create_schema(relation.include(database=false)) %}{% endif %}
{% endmacro %}

{% macro postgres__drop_schema(relation) %}
  {% do adapter.verify_database(relation.database) %}
  {% do dbt.default__drop_schema(relation.include(database=false)) %}
{% endmacro %}

{# The server would cut a long name short, and so take off the suffix. #}
{% macro postgres__make_intermediate_relation(base_relation, suffix) %}
  {% set suffix = suffix or '__dbt_tmp' %}
  {{ return(base_relation.replace_path(identifier=base_relation.identifier[:base_relation.relation_max_name_length() - suffix | length] ~ suffix)) }}
{% endmacro %}

{% macro postgres__make_temp_relation(base_relation, suffix) %}
  {% set named = dbt.postgres__make_intermediate_relation(base_relation, (suffix or '__dbt_tmp') ~ py_current_timestring()[8:]) %}
  {{ return(api.Relation.create(identifier=named.identifier, type=named.type)) }}
{% endmacro %}

{% macro adapter_verify_database(database) %}
  {% if database and database | trim('"') | lower != target.database | lower %}
    {{ exceptions.raise_compiler_error('a connection to ' ~ target.database ~ ' cannot reach the database ' ~ database) }}
  {% endif %}
  {{ return('') }}
{% endmacro %}
