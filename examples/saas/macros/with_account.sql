{# Each fact once, with the key and the plan that its account had at the time. #}
{% macro with_account(facts, time) %}
  {{ asof.join(
      facts, ref('dim_accounts_type2'), on='account_id', time=time, columns=['plan'],
      surrogate_key='account_key', version_id='account_key', valid_from='valid_from', valid_to='valid_to',
  ) }}
{% endmacro %}
