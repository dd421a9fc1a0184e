-- One row for each stay in a status. A change to another column does not end a stay.
-- The first reaches back to the lead's creation.
select
    lead_id,
    status,
    valid_from as entered_at,
    case when not is_current then valid_to end as left_at,
    case when not is_current then epoch(valid_to - valid_from) / 86400 end as days
from (
    {{ asof.dimension(ref('leads_history'), key='lead_id', columns=['status'], merge=true, created_at='created_at') }}
) as stays
