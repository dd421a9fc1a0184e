{# A merchant that leaves is closed too, and gets a row that marks the delete. #}
{% snapshot merchants_history %}

{{ config(
    unique_key='merchant_id',
    strategy='check',
    check_cols=['name', 'category'],
    updated_at='extracted_at',
    hard_deletes='new_record',
) }}

select merchant_id, name, category, cast(extracted_on as timestamp) as extracted_at
from {{ ref('merchant_extracts') }}
where extracted_on = date '{{ var("extract") }}'

{% endsnapshot %}
