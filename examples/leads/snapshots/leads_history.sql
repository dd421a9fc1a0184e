{% snapshot leads_history %}

{{ config(unique_key='lead_id', strategy='timestamp', updated_at='updated_at', hard_deletes='invalidate') }}

select lead_id, status, region, created_at, updated_at
from {{ ref('lead_extracts') }}
where extracted_on = date '{{ var("extract") }}'

{% endsnapshot %}
