-- The same invoices by today's plan and by the plan at the time. The two columns have the same total.
with placed as (
    select accounts.plan, invoices.amount as type1, 0 as type2
    from {{ ref('fct_invoices') }} as invoices
    join {{ ref('dim_accounts_type1') }} as accounts using (account_id)
    union all
    select plan, 0, amount
    from {{ ref('fct_invoices') }}
)

select plan, sum(type1) as type1, sum(type2) as type2
from placed
group by plan
