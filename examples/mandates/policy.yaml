description: Support cases may be followed up with the customer. Payment failures may only be counted.

references:
  - tools: support.list_tickets
    action: read
    resource_kind: support-ticket
    issues:
      - { field: tickets.*.subject, kind: customer-subject, labels: SUPPORT_FOLLOWUP_ALLOWED }

  - tools: payments.list_failures
    action: read
    resource_kind: payment-failure
    issues:
      - { field: failures.*.subject, kind: customer-subject, labels: PAYMENT_AGGREGATE_ONLY }

  # A case has no label of its own. It inherits those of the subject that it was looked up by.
  - tools: cases.lookup_subject
    action: derive
    resource_kind: operations-case
    takes:
      - { param: subject, kind: customer-subject }
    issues:
      - { field: case, kind: operations-case }

  - tools: crm.resolve_customer
    action: read
    resource_kind: customer-profile
    takes:
      - { param: case, kind: operations-case }

  - tools: payments.aggregate_failures
    action: aggregate
    resource_kind: payment-summary
    takes:
      - { param: subjects, kind: customer-subject }

rules:
  - id: NO_PAYMENT_REIDENTIFICATION
    source: { reference_labels: PAYMENT_AGGREGATE_ONLY }
    destination: { tools: crm.resolve_customer }
    message: A case that was found through a payment failure may be counted, but not traced to a person
    safe_alternatives: payments.aggregate_failures

  - id: NO_PAYMENT_PROFILING
    source: { reference_labels: SUPPORT_FOLLOWUP_ALLOWED }
    destination: { tools: payments.* }
    message: Someone who asked for support may not have their payments looked into
