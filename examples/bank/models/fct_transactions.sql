-- A transaction older than the first snapshot takes the first version, and says 'assumed_first'.
select
    transaction_id,
    paid_at,
    amount,
    customer_id,
    customer_city,
    customer_risk_band,
    customer_asof_match,
    merchant_id,
    merchant_category,
    merchant_asof_match
from (
    {{ asof.join(ref('transactions'), [
        {'history': ref('customers_history'), 'on': 'customer_id', 'columns': ['city', 'risk_band'], 'prefix': 'customer_'},
        {'history': ref('merchants_history'), 'on': 'merchant_id', 'columns': ['category'], 'prefix': 'merchant_',
         'is_deleted': 'dbt_is_deleted'},
    ], time='paid_at') }}
) as transactions
