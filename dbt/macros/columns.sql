{# Names and types of columns. A name is SQL, so one that needs quotes is given with them. #}

{% macro is_stored(relation) %}
  {{ return(execute and relation is not string and not relation.is_cte) }}
{% endmacro %}


{# Maps each column's name to its type. It is empty if they cannot be looked up. #}
{% macro column_types(relation) %}
  {% set types = {} %}
  {% for column in (adapter.get_columns_in_relation(relation) if asof.is_stored(relation) else []) %}
    {% do types.update({column.name: column.dtype | lower}) %}
  {% endfor %}
  {{ return(types) }}
{% endmacro %}


{% macro type_of(name, types) %}
  {% for known, type in types.items() if known | lower == asof.bare(name) %}{{ return(type) }}{% endfor %}
  {{ return(none) }}
{% endmacro %}


{% macro first_present(names, types) %}
  {% for name in names if asof.type_of(name, types) %}{{ return(name) }}{% endfor %}
  {{ return(none) }}
{% endmacro %}


{# Casts a date, a text or a time in nanoseconds, whose range ends in 2262. #}
{% macro as_time(name, types, qualifier='') %}
  {% set fits = modules.re.fullmatch('timestamp(_[nl]?tz)?(\\(\\d\\))?( with(out)? time zone)?', asof.type_of(name, types) or 'timestamp') %}
  {% set value = asof.qualified(qualifier, name) %}
  {{ return(value if fits else 'cast(' ~ value ~ ' as timestamp(6))') }}
{% endmacro %}


{# Takes a list of names, or a mapping from new names to expressions, and gives such a mapping. #}
{% macro chosen_columns(history, columns) %}
  {% if columns is mapping %}{{ return(columns) }}{% endif %}
  {% if columns is none and execute and not history.types and flags.WHICH not in ['compile', 'generate'] %}
    {{ asof.fail('the columns of ' ~ history.relation ~ ' cannot be looked up here; list them in columns') }}
  {% endif %}
  {% set chosen = {} %}
  {% for name in (history.columns if columns is none else asof.as_list(columns)) %}{% do chosen.update({name: name}) %}{% endfor %}
  {{ return(chosen) }}
{% endmacro %}


{% macro refuse_repeated(names, advice) %}
  {% set seen = [] %}
  {% for name in names %}
    {% if asof.bare(name) in seen %}{{ asof.fail('two columns would be named ' ~ name ~ '; ' ~ advice) }}{% endif %}
    {% do seen.append(asof.bare(name)) %}
  {% endfor %}
{% endmacro %}


{% macro as_list(names) %}{{ return([names] if names is string else (names or []) | list) }}{% endmacro %}

{% macro quoted(name) %}{{ return('"' ~ name | replace('"', '""') ~ '"') }}{% endmacro %}

{% macro bare(name) %}{{ return((name[1:-1] | replace('""', '"') if name.startswith('"') else name) | lower) }}{% endmacro %}

{% macro prefixed(prefix, name) %}{{ return('"' ~ prefix ~ name[1:] if name.startswith('"') else prefix ~ name) }}{% endmacro %}

{% macro is_name(text) %}{{ return(modules.re.fullmatch('\\w+|"([^"]|"")+"', text) is not none) }}{% endmacro %}

{% macro qualified(qualifier, text) %}{{ return(qualifier ~ text if asof.is_name(text) else '(' ~ text ~ ')') }}{% endmacro %}

{% macro fail(message) %}{{ exceptions.raise_compiler_error('asof: ' ~ message) }}{% endmacro %}
