{# Each fact once, with the version that was in effect at its time.

   A key's versions are laid out as periods that cover all time: each reaches to the start of the next,
   and the first reaches back. A fact with a known key so lies in exactly one period, and that period
   also tells why the fact has no version, if it has none. #}
{% macro join(facts, history) -%}
  {%- set fact_types = asof.column_types(facts) -%}
  {%- set names, lookups = fact_types | list, [] -%}
  {%- for arguments in (history if asof.is_list(history) else [{'history': history}]) -%}
    {%- set lookup = asof.lookup(fact_types, 'periods' ~ ('_' ~ loop.index if loop.length > 1 else ''), **dict(kwargs, **arguments)) -%}
    {%- do lookups.append(lookup) -%}
    {%- do names.extend((lookup.outputs | list) + [lookup.match]) -%}
  {%- endfor -%}
  {%- do asof.refuse_repeated(names, 'set prefix, or rename it in columns') -%}
  {%- set facts = '(select * from ' ~ facts ~ ') as facts' -%}

with
{%- for lookup in lookups %} {{ asof.periods(lookup) }}
  {%- if lookup.method == 'sort' %},

{{ asof.period_starts(facts, lookup) }}
  {%- endif %}{{ ',\n\n' if not loop.last }}
{%- endfor %}

select
  facts.*
  {%- for lookup in lookups %}
  {%- for name, value in lookup.outputs.items() %},
  case when {{ lookup.has_version }} then {{ lookup.alias }}.{{ value }} end as {{ name }}
  {%- endfor %},
  {{ asof.match(lookup) }} as {{ lookup.match }}
  {%- endfor %}
from {{ facts }}
{%- for lookup in lookups %}
{{ asof.join_periods(lookup) }}
{%- endfor %}
{%- endmacro %}


{% macro is_list(history) %}
  {{ return(history is not string and history.identifier is not defined) }}
{% endmacro %}


{# The arguments of a join for one history, worked out. #}
{% macro lookup(fact_types, alias, history, on=none, time=none, key=none, columns=none, before_first='first',
                prefix='', surrogate_key='surrogate_key', method='auto', match_type=none, laid_out=none) %}
  {% if not on or not time %}{{ asof.fail('a join needs on and time, the columns that hold the key and the time of a fact') }}{% endif %}
  {% if before_first not in ['first', 'null', none] %}{{ asof.fail("before_first is 'first' or 'null', not " ~ before_first) }}{% endif %}
  {% if method not in ['auto', 'range', 'sort'] %}{{ asof.fail("method is 'auto', 'range' or 'sort', not " ~ method) }}{% endif %}
  {% set on = asof.as_list(on) %}
  {% set history = asof.describe(history, key or on, **kwargs) %}
  {% if not key and history.config and history.types and not asof.first_present(on, history.types) %}
    {% set history = asof.describe(history.relation, none, **kwargs) %}
  {% endif %}
  {% if history.key | length != on | length %}{{ asof.fail('on and key must have the same number of columns') }}{% endif %}
  {% if not kwargs.get('version_id') and asof.type_of(surrogate_key, history.types) %}
    {% do history.update({'version_id': surrogate_key, 'columns': history.columns | reject('eq', asof.quoted(surrogate_key)) | list}) %}
  {% endif %}

  {% set columns, outputs, fact_key = asof.chosen_columns(history, columns), {}, [] %}
  {% for name in columns %}{% do outputs.update({asof.prefixed(prefix, name): name}) %}{% endfor %}
  {% do asof.refuse_repeated((columns | list) + [surrogate_key, 'valid_from', 'asof_match'], 'rename or leave out the one in columns') %}
  {% do outputs.update({asof.prefixed(prefix, surrogate_key): 'asof_id', prefix ~ 'valid_from': 'asof_start'}) %}
  {% for part in on %}{% do fact_key.append(asof.qualified('facts.', part)) %}{% endfor %}
  {% set time = asof.as_time(time, fact_types, 'facts.') %}

  {% set has_version = [alias ~ '.asof_end > ' ~ time] %}
  {% if before_first != 'first' %}{% do has_version.append(time ~ ' >= ' ~ alias ~ '.asof_start') %}{% endif %}
  {% if history.is_marker %}{% do has_version.append('not ' ~ alias ~ '.asof_is_marker') %}{% endif %}

  {% set method = asof.choose_method(history) if method == 'auto' else method %}
  {{ return({
    'history': history, 'alias': alias, 'fact_key': fact_key, 'time': time,
    'columns': columns, 'outputs': outputs, 'match': prefix ~ 'asof_match', 'match_type': match_type, 'laid_out': laid_out,
    'has_version': has_version | join(' and '), 'stretches': before_first == 'first',
    'method': 'asof' if method == 'sort' and asof.has_asof_join(on) else method,
  }) }}
{% endmacro %}


{# A range join compares a fact with every version of its key, which is fastest until a key has very many. #}
{% macro choose_method(history) %}
  {% set is_long = history.types and run_query(asof.find_long_key(history)) | length > 0 %}
  {{ return('sort' if is_long else 'range') }}
{% endmacro %}


{% macro find_long_key(history) -%}
  select 1 from {{ history.relation }} group by {{ history.key | join(', ') }} having count(*) > 64 limit 1
{%- endmacro %}


{% macro periods(lookup) -%}
asof_{{ lookup.alias }} as (
  {{ 'select * from ' ~ lookup.laid_out if lookup.laid_out else asof.periods_of(lookup) }}
)
{%- endmacro %}


{# The periods for a join with these arguments. A caller may store them, and give the join that table as laid_out. #}
{% macro lay_out(history) %}{{ asof.periods_of(asof.lookup({}, 'periods', history, **kwargs)) }}{% endmacro %}


{# The guard against overlaps stands in the key, so that no filter on the facts' keys can be moved ahead of it. #}
{% macro periods_of(lookup) -%}
  {%- set key = asof.key_parts(lookup.history) -%}
  select case when {{ asof.refuse_overlap(lookup.history, 'asof_end > asof_valid_to') }} then {{ key[0] }} end as {{ key[0] }},
    {% for name in key[1:] + lookup.columns | list %}{{ name }}, {% endfor -%}
    asof_id, asof_start, asof_end, asof_is_marker, asof_valid_from, asof_valid_to
  from (
    select *,
      case when row_number() over ({{ asof.by_key(lookup.history) }}) = 1 then timestamp '0001-01-01' else asof_start end as asof_valid_from,
      coalesce(lead(asof_start) over ({{ asof.by_key(lookup.history) }}), {{ asof.never() }}) as asof_valid_to
    from ({{ asof.versions(lookup.history, lookup.columns) }}) as versions
  ) as laid_out
{%- endmacro %}


{# The start of the period for each key and time of the facts: the two are sorted into one line, and the latest start is carried on. #}
{% macro period_starts(facts, lookup) -%}
  {%- set key = asof.key_parts(lookup.history) | join(', ') -%}
asof_{{ lookup.alias }}_starts as (
  select {{ key }}, asof_time, max(max(asof_valid_from)) over (partition by {{ key }} order by asof_time) as asof_valid_from
  from (
    select {{ key }}, asof_valid_from as asof_time, asof_valid_from from asof_{{ lookup.alias }}
    union all
    select {{ lookup.fact_key | join(', ') }}, {{ lookup.time }}, null from {{ facts }}
  ) as line
  group by {{ key }}, asof_time
)
{%- endmacro %}


{% macro join_periods(lookup) -%}
  {%- set periods, time = lookup.alias, lookup.time -%}
  {%- if lookup.method == 'range' -%}
left join asof_{{ periods }} as {{ periods }}
  on {{ asof.same_key(lookup, periods) }}
  and {{ time }} >= {{ periods }}.asof_valid_from
  and {{ time }} < {{ periods }}.asof_valid_to
  {%- elif lookup.method == 'asof' -%}
asof left join asof_{{ periods }} as {{ periods }}
  on {{ asof.same_key(lookup, periods) }}
  and {{ time }} >= {{ periods }}.asof_valid_from
  {%- else -%}
left join asof_{{ periods }}_starts as {{ periods }}_starts
  on {{ asof.same_key(lookup, periods ~ '_starts') }}
  and {{ time }} = {{ periods }}_starts.asof_time
left join asof_{{ periods }} as {{ periods }}
  on {{ asof.same_key(lookup, periods) }}
  and {{ periods }}_starts.asof_valid_from = {{ periods }}.asof_valid_from
  {%- endif %}
{%- endmacro %}


{# In a key of several columns, NULL is a value like any other. #}
{% macro same_key(lookup, alias) -%}
  {%- for part in lookup.fact_key -%}
    {%- set stored = alias ~ '.asof_key_' ~ loop.index -%}
    {{ part ~ ' = ' ~ stored if loop.length == 1 else asof.same(part, stored) }}{{ '\n  and ' if not loop.last }}
  {%- endfor -%}
{%- endmacro %}


{% macro match(lookup) -%}
  {%- set periods, time, type = lookup.alias, lookup.time, lookup.match_type -%}
  case
    when {{ lookup.has_version }} then
      {%- if lookup.stretches %} case when {{ time }} >= {{ periods }}.asof_start then {{ asof.typed('matched', type) }} else {{ asof.typed('assumed_first', type) }} end
      {%- else %} {{ asof.typed('matched', type) }}{% endif %}
    when {{ lookup.fact_key | join(' is null and ') }} is null then {{ asof.typed('null_key', type) }}
    when {{ time }} is null or {{ time }} < timestamp '0001-01-01' or {{ time }} >= {{ asof.never() }} then {{ asof.typed('null_time', type) }}
    when {{ periods }}.asof_start is null then {{ asof.typed('unknown_key', type) }}
    when {{ periods }}.asof_start > {{ time }} then {{ asof.typed('before_first', type) }}
    when {{ periods ~ '.asof_is_marker or ' if lookup.history.is_marker }}{{ periods }}.asof_valid_to = {{ asof.never() }} then {{ asof.typed('after_delete', type) }}
    else {{ asof.typed('in_gap', type) }}
  end
{%- endmacro %}


{% macro typed(word, type) %}{{ "cast('" ~ word ~ "' as " ~ type ~ ')' if type else "'" ~ word ~ "'" }}{% endmacro %}
