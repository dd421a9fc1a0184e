select
    event_id,
    account_id,
    account_key,
    plan,
    cast(occurred_at as date) as date_day,
    occurred_at,
    kind
from ({{ with_account(ref('stg_usage_events'), time='occurred_at') }}) as events
