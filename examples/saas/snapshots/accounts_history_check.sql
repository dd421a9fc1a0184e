{# For comparison: the history of a source with no updated_at to trust. A change is dated by the extract that shows it. #}
{% snapshot accounts_history_check %}

{{ config(
    unique_key='account_id',
    strategy='check',
    check_cols=['plan', 'status'],
    updated_at='extracted_at',
    hard_deletes='invalidate',
) }}

select account_id, plan, status, timestamp '{{ var("extract") }}' as extracted_at
from {{ source('app', 'accounts') }}

{% endsnapshot %}
