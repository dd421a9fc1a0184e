{# How a history is read. The other macros pass their remaining arguments on to here.

   What a call leaves out comes from the snapshot's config, then from the relation's columns, and last
   from dbt's defaults. A unit test, a CTE and an ephemeral model show neither config nor columns. #}
{% macro describe(relation, key=none, valid_from=none, valid_to=none, open_end=none, is_deleted=none, version_id=none) %}
  {% set types = asof.column_types(relation) %}
  {% set snapshot = asof.snapshot_config(relation) %}
  {% set renamed = snapshot.get('snapshot_meta_column_names') or {} %}
  {% set meta = {} %}
  {% for name in ['dbt_scd_id', 'dbt_updated_at', 'dbt_valid_from', 'dbt_valid_to', 'dbt_is_deleted'] %}
    {% do meta.update({name: renamed.get(name) or name}) %}
  {% endfor %}

  {% set valid_from = valid_from or asof.first_present([meta.dbt_valid_from, 'valid_from'], types) or meta.dbt_valid_from %}
  {% set valid_to = valid_to or asof.first_present([meta.dbt_valid_to, 'valid_to'], types) or meta.dbt_valid_to %}
  {% set is_deleted = is_deleted or asof.first_present([meta.dbt_is_deleted], types) %}
  {% set version_id = version_id or asof.first_present([meta.dbt_scd_id, 'surrogate_key'], types)
    or (meta.dbt_scd_id if not types and valid_from == meta.dbt_valid_from else none) %}
  {% set open_end = snapshot.get('dbt_valid_to_current') if open_end is none else open_end %}
  {% set key = asof.as_list(key or snapshot.get('unique_key')) %}

  {% set start = asof.as_time(valid_from, types) %}
  {% set stop = asof.as_time(valid_to, types) %}
  {% if open_end %}
    {% set stop = 'nullif(' ~ stop ~ ', ' ~ open_end ~ ')' %}
  {% elif open_end is none and not snapshot %}
    {% set stop = asof.far_end_as_null(stop) %}
  {% endif %}

  {% set own = [] %}
  {% for name in (meta.values() | list) + [valid_from, valid_to, is_deleted, version_id] + key if name %}
    {% do own.append(asof.bare(name)) %}
  {% endfor %}
  {% set columns = [] %}
  {% for name in types if name | lower not in own %}
    {% do columns.append(asof.quoted(name)) %}
  {% endfor %}

  {{ return({
    'relation': relation,
    'key': key,
    'start': start,
    'stop': stop,
    'is_marker': is_deleted and asof.is_marker(is_deleted),
    'version_id': version_id or asof.hash_of(key + [asof.epoch_of(start)]),
    'columns': columns,
    'types': types,
    'config': snapshot,
  }) }}
{% endmacro %}


{% macro epoch_of(start) %}{{ asof.epoch('nullif(' ~ start ~ ", timestamp '0001-01-01')") }}{% endmacro %}


{% macro far_end_as_null(stop, far="timestamp '2099-12-31'") -%}
  case when {{ stop }} >= {{ far }} then null else {{ stop }} end
{%- endmacro %}


{# Takes a flag of any type, or a condition. #}
{% macro is_marker(is_deleted) -%}
  {%- if asof.is_name(is_deleted) -%}
    coalesce(lower(cast({{ is_deleted }} as varchar)) in ('true', 't', 'yes', 'y', '1'), false)
  {%- else -%}
    coalesce({{ is_deleted }}, false)
  {%- endif -%}
{%- endmacro %}


{# The rows of a history under the names that the other macros use. A version that holds at no time is left out. #}
{% macro versions(history, columns={}, open_end=none) -%}
  {%- if execute and not history.key %}{{ asof.fail('name the key of ' ~ history.relation) }}{% endif -%}
  select * from (
    select
      {%- for part in history.key %}
      {{ part }} as asof_key_{{ loop.index }},
      {%- endfor %}
      {%- for name, value in columns.items() %}
      {{ value }}{{ ' as ' ~ name if name != value }},
      {%- endfor %}
      {{ history.version_id }} as asof_id,
      coalesce({{ history.start }}, timestamp '0001-01-01') as asof_start,
      coalesce({{ history.stop }}, {{ open_end or asof.never() }}) as asof_end,
      {{ history.is_marker or 'false' }} as asof_is_marker
    from {{ history.relation }}
  ) as stored
  where asof_end > asof_start
{%- endmacro %}


{# The end of an open version. A fact dated 9999-12-31 is still before it. #}
{% macro never() %}timestamp '9999-12-31 23:59:59.999999'{% endmacro %}


{% macro key_parts(history, qualifier='') %}
  {% set parts = [] %}
  {% for _ in history.key %}{% do parts.append(qualifier ~ 'asof_key_' ~ loop.index) %}{% endfor %}
  {{ return(parts) }}
{% endmacro %}


{% macro by_key(history) -%}
  partition by {{ asof.key_parts(history) | join(', ') }} order by asof_start
{%- endmacro %}


{# A condition that holds, or else fails the query. #}
{% macro refuse_overlap(history, overlaps) -%}
  {%- set key = [] -%}
  {%- for part in asof.key_parts(history) %}{% do key.append('coalesce(cast(' ~ part ~ " as varchar), 'NULL')") %}{% endfor -%}
  {{ asof.raise_if(overlaps, "'asof: versions overlap for the key ' || " ~ key | join(" || ', ' || ")) }}
{%- endmacro %}


{% macro snapshot_config(relation) %}
  {% if asof.is_stored(relation) %}
    {% for node in graph.get('nodes', {}).values()
      if node.resource_type == 'snapshot' and node.alias == relation.identifier and node.schema == relation.schema %}
      {{ return(node.config) }}
    {% endfor %}
  {% endif %}
  {{ return({}) }}
{% endmacro %}
