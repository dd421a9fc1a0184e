{# The source has no updated_at, so columns are compared. A customer who leaves is closed. #}
{% snapshot customers_history %}

{{ config(
    unique_key='customer_id',
    strategy='check',
    check_cols=['city', 'risk_band'],
    updated_at='extracted_at',
    hard_deletes='invalidate',
) }}

select customer_id, city, risk_band, cast(extracted_on as timestamp) as extracted_at
from {{ ref('customer_extracts') }}
where extracted_on = date '{{ var("extract") }}'

{% endsnapshot %}
