pack:
  summary: Records, Apex and metadata (@salesforce/mcp, @tsmztech/mcp-server-salesforce)
  servers: [salesforce, salesforce-dx, sf]

apps:
  salesforce-records:
    description: Customer records
    tools:
      [
        run_soql_query,
        test_lds_graphql_query,
        salesforce_query_records,
        salesforce_aggregate_query,
        salesforce_search_all,
      ]
    classification: confidential
  salesforce-output:
    description: Logs and the answers of code or of an agent can hold any record
    tools: [salesforce_execute_anonymous, salesforce_manage_debug_logs, run_agent_test]
    classification: confidential
    untrusted: true
  salesforce-write:
    tools: salesforce_dml_records
  salesforce-code:
    description: Apex can read any record, and send mail or call out
    tools:
      [
        salesforce_execute_anonymous,
        salesforce_write_apex,
        salesforce_write_apex_trigger,
        deploy_metadata,
        promote_devops_center_work_item,
      ]
    exposure: unknown
  salesforce-repository:
    description: The call does not show who can read the project's repository
    tools: create_devops_center_pull_request
    exposure: unknown
  salesforce-setup:
    description: Changes to the org, and to who may see what
    tools:
      [
        salesforce_manage_object,
        salesforce_manage_field,
        salesforce_manage_field_permissions,
        assign_permission_set,
        create_scratch_org,
        create_org_snapshot,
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
        open_org,
        enrich_metadata,
        fetch_lds_graphql_schema,
        scan_apex_class_for_antipatterns,
        run_code_analyzer,
        query_code_analyzer_results,
        "list_devops_center_*",
        "check*_devops_center_*",
        "*_devops_center_merge_conflict",
        resolve_devops_center_deployment_failure,
        create_devops_center_work_item,
        commit_devops_center_work_item,
        update_devops_center_work_item_status,
      ]
    classification: internal
  salesforce-guides:
    description: These give advice on components and rules, and reach no org
    tools:
      [
        "guide_lwc_*",
        "guide_lds_*",
        "guide_slds_*",
        guide_lws_security,
        guide_lbc_usage,
        guide_lo_migration,
        guide_utam_generation,
        guide_design_general,
        guide_component_accessibility,
        guide_figma_to_lwc_conversion,
        "orchestrate_lwc_*",
        "orchestrate_lds_*",
        orchestrate_aura_migration,
        explore_lds_uiapi,
        explore_lbc_components,
        "explore_slds_*",
        "create_mobile_lwc_*",
        "get_mobile_lwc_*",
        "create_lds_graphql_*",
        "create_lwc_*",
        review_lwc_jest_tests,
        run_lwc_accessibility_jest_tests,
        reference_lwc_compilation_error,
        create_lightning_type,
        "*_aura_blueprint_draft",
        transition_prd_to_lwc,
        verify_aura_migration_completeness,
        describe_code_analyzer_rule,
        list_code_analyzer_rules,
        get_ast_nodes_to_generate_xpath,
        create_custom_rule,
        validate_and_optimize,
        score_issues,
      ]

exposure_rules:
  - description: A customer may see these records, in a portal or by mail
    tools: salesforce_dml_records
    # In an upsert, a record's own type overrides objectName.
    param: &objects [objectName, records.attributes.type, records.type]
    in:
      [
        CaseComment,
        EmailMessage,
        ListEmail,
        FeedItem,
        FeedComment,
        FeedAttachment,
        SocialPost,
        IdeaComment,
        ContentDocumentLink,
        Attachment,
        EventRelation,
        CollaborationInvitation,
      ]
    exposure: unknown
    unless:
      - when:
          - { param: objectName, equals: CaseComment }
          - { param: operation, equals: insert }
          - { param: records.IsPublished, equals: false }
  - description: A file goes to all who can see a record or a site
    tools: salesforce_dml_records
    param: [records.FirstPublishLocationId, records.NetworkId]
    missing: false
    exposure: unknown
  - description: Events and external objects go to other systems
    tools: salesforce_dml_records
    param: *objects
    matches: '(?i)__[ex]\s*$'
    exposure: unknown
  - description: These go into the request's path, so anything but a name can lead to another object
    tools: salesforce_dml_records
    param: &names [objectName, externalIdField, records.attributes.type]
    not_matches: '^\w*$'
    exposure: unknown
  - description: A mutation can write any record
    tools: test_lds_graphql_query
    param: query
    matches: &mutation '\bmutation\b'
    exposure: unknown
  - description: A configuration can load code
    tools: run_code_analyzer
    param: configPath
    matches: '\S'
    exposure: unknown
  - description: An outsider is made the new org's admin
    tools: create_scratch_org
    param: adminEmail
    domain_not_in: $domains
    exposure: external
  - description: This record is a public link to a file
    tools: salesforce_dml_records
    param: *objects
    equals: ContentDistribution
    exposure: public
  - description: Anyone can load this document
    tools: salesforce_dml_records
    when: [{ param: *objects, equals: Document }, { param: records.IsPublic, not_equals: false }]
    exposure: public

resources:
  # Web forms, mail and chat fill these objects. Add any of your own that outsiders can write.
  - apps: salesforce-records
    param: [objectName, fields, selectFields, query]
    matches: '(?i)\b(Lead|Case|Email(Message|s\b)|Task|Event|Activit|OpenActivit|Feed|LiveChat|Messaging|Conversation|Social|Survey|Attachment|Content|CampaignMember|Idea|Question|Repl(y|ies)|VoiceCall|ApexLog)'
    untrusted: true
  - { tools: salesforce_search_all, untrusted: true }
  # These calls give out a file, or a copy of an org, that the session never read.
  - tools: salesforce_dml_records
    param: *objects
    in: [ContentDistribution, ContentDocumentLink, FeedAttachment]
    classification: confidential
    access: send
  - tools: salesforce_dml_records
    when: [{ param: *objects, equals: Document }, { param: operation, not_equals: insert }]
    classification: confidential
    access: send
  - { tools: create_scratch_org, param: snapshot, missing: false, classification: confidential, access: send }

rules:
  - id: salesforce-delete
    description: After an outsider's text, only records that the user named may be deleted
    after: untrusted
    destination: { tools: salesforce_dml_records }
    when: { param: operation, equals: delete }
    unless: { param: records.Id, from: prompt }
    action: require_approval

  - id: salesforce-change-access
    description: These records decide who may log in, what they see, and which code runs
    after: untrusted
    destination: { tools: salesforce_dml_records }
    when:
      param: *objects
      matches: '(?i)^\s*(User|Group|PermissionSet|Profile|(Object|Field)Permissions|SetupEntityAccess|NetworkMember|AuthProvider|CspTrustedSite|CorsWhitelistEntry|Apex|Aura|StaticResource|WebLink|EmailServices)\w*\s*$|(Share|TeamMember)\s*$'
    action: require_approval

  - id: salesforce-unseen-change
    description: The call does not show which records it changes
    after: untrusted
    destination: { tools: [salesforce_dml_records, test_lds_graphql_query] }
    unless:
      - { tools: salesforce_dml_records, param: *names, matches: '^\w*$' }
      - { tools: test_lds_graphql_query, param: query, not_matches: *mutation }
    action: require_approval

  - id: salesforce-code-or-setup
    description: An outsider's text may be what asks for this
    after: untrusted
    destination: { apps: [salesforce-code, salesforce-setup] }
    action: require_approval

  - id: salesforce-built-link
    description: A rich text field shows images, so a link that the agent put together can carry data out
    source: { min_classification: confidential, tags: unclassified }
    after: untrusted
    destination: { tools: salesforce_dml_records }
    when: { param: records, as: links, from: nowhere }
    action: require_approval
