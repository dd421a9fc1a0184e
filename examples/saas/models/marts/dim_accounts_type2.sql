-- One row for each version of an account. The first reaches back to the day when it signed up.
{{ asof.dimension(
    ref('accounts_history'),
    key='account_id',
    columns=['name', 'plan', 'status'],
    created_at='created_at',
    surrogate_key='account_key',
) }}
