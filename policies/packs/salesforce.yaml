pack:
  summary: Records, Apex and metadata (@salesforce/mcp, @tsmztech/mcp-server-salesforce)

apps:
  salesforce-records:
    description: Customer records
    tools: [run_soql_query, salesforce_query_records, salesforce_aggregate_query, salesforce_search_all]
    classification: confidential
  salesforce-write:
    tools: salesforce_dml_records
  salesforce-code:
    description: Apex can read any record, and send mail or call out
    tools: [salesforce_execute_anonymous, salesforce_write_apex, salesforce_write_apex_trigger, deploy_metadata]
    exposure: unknown
  salesforce-setup:
    description: Changes to the org, and to who may see what
    tools:
      [
        salesforce_manage_object,
        salesforce_manage_field,
        salesforce_manage_field_permissions,
        assign_permission_set,
        delete_org,
      ]
  salesforce-other:
    tools:
      [
        salesforce_search_objects,
        salesforce_describe_object,
        salesforce_read_apex,
        salesforce_read_apex_trigger,
        retrieve_metadata,
        run_apex_test,
        list_all_orgs,
        get_username,
        resume_tool_operation,
      ]
    classification: internal

exposure_rules:
  - description: A customer may see these records, in a portal or by mail
    tools: salesforce_dml_records
    param: objectName
    in: [CaseComment, EmailMessage, FeedItem, FeedComment, ContentDocumentLink]
    exposure: unknown
    unless:
      - when:
          - { param: objectName, equals: CaseComment }
          - { param: operation, equals: insert }
          - { param: records.IsPublished, equals: false }
  - description: This record is a public link to a file
    tools: salesforce_dml_records
    param: objectName
    equals: ContentDistribution
    exposure: public

resources:
  # Web forms, mail and chat fill these objects. Add any of your own that outsiders can write.
  - apps: salesforce-records
    param: [objectName, fields, selectFields, query]
    matches: '(?i)\b(Lead|Case|Email(Message|s\b)|Task|Event|Activit|OpenActivit|Feed|LiveChat|Messaging|Conversation|Social|Survey|Attachment|Content|CampaignMember)'
    untrusted: true
  - { tools: [salesforce_search_all, salesforce_execute_anonymous], classification: confidential, untrusted: true }
  # The link gives out a file that the session never read.
  - {
      tools: salesforce_dml_records,
      param: objectName,
      equals: ContentDistribution,
      classification: confidential,
      access: send,
    }

rules:
  - id: salesforce-delete
    description: After an outsider's text, only records that the user named may be deleted
    after: untrusted
    destination: { tools: salesforce_dml_records }
    when: { param: operation, equals: delete }
    unless: { param: records.Id, from: prompt }
    action: require_approval

  - id: salesforce-change-access
    description: These records decide who may log in, and what they see
    after: untrusted
    destination: { tools: salesforce_dml_records }
    when:
      { param: objectName, matches: '(?i)^\s*(User|Group|PermissionSet|ObjectPermissions|FieldPermissions)|Share\s*$' }
    action: require_approval

  - id: salesforce-code-or-setup
    description: An outsider's text may be what asks for this
    after: untrusted
    destination: { apps: [salesforce-code, salesforce-setup] }
    action: require_approval

  - id: salesforce-built-link
    description: A rich text field shows images, so a link that the agent put together can carry data out
    source: { min_classification: confidential }
    after: untrusted
    destination: { tools: salesforce_dml_records }
    when: { param: records, as: links, from: nowhere }
    action: require_approval
