select
    invoice_id,
    account_id,
    account_key,
    plan,
    cast(invoiced_at as date) as date_day,
    invoiced_at,
    amount
from ({{ with_account(ref('stg_invoices'), time='invoiced_at') }}) as invoices
