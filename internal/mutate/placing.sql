{# For the copy of a project that dbt runs mutants in. The words in capitals are filled in.
   A node that is not listed goes to the scratch schema, so that no mistake can reach a real table. #}

{% macro asof_place(node) %}{{ return(PLACES.get(node.unique_id if node else none)) }}{% endmacro %}

{% macro generate_database_name(custom_database_name=none, node=none) %}{{ (asof_place(node) or SCRATCH)[0] }}{% endmacro %}

{% macro generate_schema_name(custom_schema_name=none, node=none) %}{{ (asof_place(node) or SCRATCH)[1] }}{% endmacro %}

{% macro generate_alias_name(custom_alias_name=none, node=none) -%}
  {{ asof_place(node)[2] if asof_place(node) else custom_alias_name or node.name }}
{%- endmacro %}

{% macro run_hooks(hooks, inside_transaction=true) %}{% endmacro %}
