{# Looking at relations and changing them. A macro named adapter_x is the method adapter.x. #}

{% macro adapter_quote(identifier) %}{{ return('"' ~ identifier ~ '"') }}{% endmacro %}
{% macro adapter_quote_as_configured(identifier, quote_key) %}
  {{ return(adapter.quote(identifier) if this.quote_policy[quote_key] else identifier) }}
{% endmacro %}
{% macro adapter_drop_relation(relation) %}{{ return(drop_relation(relation)) }}{% endmacro %}
{% macro adapter_truncate_relation(relation) %}{{ return(truncate_relation(relation)) }}{% endmacro %}
{% macro adapter_rename_relation(from_relation, to_relation) %}{{ return(rename_relation(from_relation, to_relation)) }}{% endmacro %}
{% macro adapter_create_schema(relation) %}{{ return(create_schema(relation)) }}{% endmacro %}
{% macro adapter_drop_schema(relation) %}{{ return(drop_schema(relation)) }}{% endmacro %}
{% macro adapter_already_exists(schema, name) %}{{ return(adapter.get_relation(database, schema, name) is not none) }}{% endmacro %}
{% macro adapter_list_schemas(database) %}{{ return(list_schemas(database) | map(attribute=0) | list) }}{% endmacro %}
{% macro adapter_check_schema_exists(database, schema) %}
  {{ return(schema | lower in adapter.list_schemas(database) | map('lower')) }}
{% endmacro %}
{% macro adapter_get_missing_columns(from_relation, to_relation) %}
  {{ return(diff_columns(get_columns_in_relation(from_relation), get_columns_in_relation(to_relation))) }}
{% endmacro %}

{% macro load_relation(relation) %}{{ return(adapter.get_relation(relation.database, relation.schema, relation.identifier)) }}{% endmacro %}
{% macro load_cached_relation(relation) %}{{ return(load_relation(relation)) }}{% endmacro %}

{% macro default__get_or_create_relation(database, schema, identifier, type) %}
  {% set stored = adapter.get_relation(database, schema, identifier) %}
  {{ return((stored is not none, stored or api.Relation.create(database, schema, identifier, type))) }}
{% endmacro %}

{% macro default__make_temp_relation(base_relation, suffix) %}
  {{ return(api.Relation.create(identifier=base_relation.identifier ~ (suffix or '__dbt_tmp') ~ py_current_timestring(), type=base_relation.type)) }}
{% endmacro %}

{% macro default__make_intermediate_relation(base_relation, suffix) %}
  {{ return(base_relation.replace_path(identifier=base_relation.identifier ~ (suffix or '__dbt_tmp'))) }}
{% endmacro %}

{% macro default__get_columns_in_relation(relation) %}{{ return(adapter.get_columns_in_relation(relation)) }}{% endmacro %}

{% macro default__get_columns_in_query(select_sql) %}
  {{ return(adapter.get_column_schema_from_query(select_sql) | map(attribute='name') | list) }}
{% endmacro %}

{% macro get_column_schema_from_query(select_sql, select_sql_header=none) %}
  {{ return(adapter.get_column_schema_from_query(select_sql)) }}
{% endmacro %}

{% macro default__get_empty_subquery_sql(select_sql, select_sql_header) -%}
  {{ select_sql_header or '' }} select * from ({{ select_sql }}
  ) as no_rows where false limit 0
{%- endmacro %}

{% macro diff_columns(source_columns, target_columns) %}
  {{ return(source_columns | rejectattr('name', 'in', target_columns | map(attribute='name') | list) | list) }}
{% endmacro %}

{% macro get_quoted_csv(column_names) -%}
  {% for name in column_names %}{{ adapter.quote(name) }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}

{% macro default__list_schemas(database) %}
  {{ return(run_query("select schema_name from information_schema.schemata"
    ~ (" where lower(catalog_name) = lower('" ~ escape_single_quotes(database | trim('"')) ~ "')" if database else ''))) }}
{% endmacro %}

{% macro default__information_schema_name(database) -%}
  {{ database ~ '.' if database }}INFORMATION_SCHEMA
{%- endmacro %}

{% macro default__create_schema(relation) %}{% do run_query('create schema if not exists ' ~ relation.without_identifier()) %}{% endmacro %}
{% macro default__drop_schema(relation) %}{% do run_query('drop schema if exists ' ~ relation.without_identifier() ~ ' cascade') %}{% endmacro %}
{% macro default__truncate_relation(relation) %}{% do run_query('truncate table ' ~ relation) %}{% endmacro %}

{% macro default__drop_relation(relation) -%}
  {% do run_query('drop ' ~ (relation.type or 'table') | replace('_', ' ') ~ ' if exists ' ~ relation ~ ' cascade') %}
{%- endmacro %}

{% macro drop_relation_if_exists(relation) %}{{ drop_relation(relation) if relation is not none }}{% endmacro %}

{% macro default__rename_relation(from_relation, to_relation) -%}
  {% do run_query('alter ' ~ (to_relation.type or 'table') | replace('_', ' ') ~ ' ' ~ from_relation ~ ' rename to ' ~ to_relation.include(false, false)) %}
{%- endmacro %}

{% macro default__alter_column_type(relation, column_name, new_column_type) -%}
  {% do run_query('alter table ' ~ relation ~ ' alter column ' ~ adapter.quote(column_name) ~ ' type ' ~ new_column_type) %}
{%- endmacro %}

{% macro default__create_table_as(temporary, relation, compiled_code, language) -%}
  create {{ 'temporary' if temporary }} table {{ relation.include(not temporary, not temporary) }} as (
    {{ compiled_code }}
  );
{%- endmacro %}
{% macro default__get_create_table_as_sql(temporary, relation, sql) %}{{ create_table_as(temporary, relation, sql) }}{% endmacro %}

{% macro default__create_view_as(relation, sql) -%}
  create view {{ relation }} as (
    {{ sql }}
  );
{%- endmacro %}
{% macro default__get_create_view_as_sql(relation, sql) %}{{ create_view_as(relation, sql) }}{% endmacro %}
