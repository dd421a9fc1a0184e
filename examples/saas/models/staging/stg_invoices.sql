select
    invoice_id,
    account_id,
    invoiced_at,
    cast(amount as decimal(12, 2)) as amount
from {{ source('app', 'invoices') }}
