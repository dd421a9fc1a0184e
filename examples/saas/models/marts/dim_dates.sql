select
    cast(day as date) as date_day,
    cast(date_trunc('month', day) as date) as month,
    year(day) as year,
    quarter(day) as quarter,
    isodow(day) >= 6 as is_weekend
from generate_series(timestamp '2025-01-01', timestamp '2026-01-01', interval 1 day) as days (day)
