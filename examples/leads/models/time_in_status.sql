-- A stay that goes on has no length yet, and is left out of the average.
select
    status,
    count(*) as stays,
    count(*) - count(left_at) as still_there,
    round(avg(days), 1) as average_days
from {{ ref('lead_stays') }}
group by status
