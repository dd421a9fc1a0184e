{# What a model may ask about its own run. #}

{% macro should_full_refresh() %}
  {% set chosen = config.get('full_refresh') %}
  {{ return(flags.FULL_REFRESH if chosen is none else chosen) }}
{% endmacro %}

{% macro is_incremental() %}
  {% if not execute or config.get('materialized') != 'incremental' or should_full_refresh() %}{{ return(false) }}{% endif %}
  {% set stored = load_relation(this) %}
  {{ return(stored is not none and stored.is_table) }}
{% endmacro %}

{% macro set_sql_header(config) %}{{ return(config.set('sql_header', caller())) }}{% endmacro %}

{% macro make_hook_config(sql, inside_transaction) %}{{ return(tojson({'sql': sql, 'transaction': inside_transaction})) }}{% endmacro %}
{% macro before_begin(sql) %}{{ return(make_hook_config(sql, false)) }}{% endmacro %}
{% macro in_transaction(sql) %}{{ return(make_hook_config(sql, true)) }}{% endmacro %}
{% macro after_commit(sql) %}{{ return(make_hook_config(sql, false)) }}{% endmacro %}

{% macro py_current_timestring() %}{{ return(modules.datetime.datetime.now().strftime('%Y%m%d%H%M%S%f')) }}{% endmacro %}

{% macro diff_of_two_dicts(dict_a, dict_b) %}
  {% set only_in_a = {} %}
  {% for key, items in dict_a.items() %}
    {% set in_b = dict_b.items() | selectattr(0, 'in', [key, key | lower, key | upper]) | map(attribute=1) | sum(start=[]) | map('lower') | list %}
    {% for item in items if item | lower not in in_b %}{% do only_in_a.setdefault(key, []).append(item) %}{% endfor %}
  {% endfor %}
  {{ return(only_in_a) }}
{% endmacro %}
