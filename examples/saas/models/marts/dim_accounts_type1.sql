-- One row for each account, as it is today.
select account_id, name, plan, status, created_at
from {{ ref('accounts_history') }}
where dbt_valid_to is null
