-- An event that was delivered twice counts once.
select distinct
    event_id,
    account_id,
    occurred_at,
    kind
from {{ source('app', 'usage_events') }}
