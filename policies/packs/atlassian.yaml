pack:
  summary: Jira, its service desks, and Confluence (sooperset/mcp-atlassian, Atlassian's hosted Rovo server)
  settings:
    service_desks:
      kind: projects
      about: Keys of the Jira projects whose tickets customers can see, such as SUP. Without them, only a comment marked public counts as leaving
    public_spaces:
      about: Keys and ids of the Confluence spaces that anyone can read

apps:
  atlassian-issue:
    description: Reads of one issue. Customers, mail and integrations write into issues
    tools: [jira_get_issue, jira_get_worklog, jira_download_attachments, jira_get_issue_images]
    classification: internal
    untrusted: true
  atlassian-rovo-issue:
    tools: [getJiraIssue, getJiraIssueRemoteIssueLinks]
    classification: internal
    untrusted: true
  atlassian-search:
    description: Reads that can span issues. Rovo's search and fetch have names too common to match without a prefix
    tools:
      [
        jira_search,
        jira_get_project_issues,
        jira_get_board_issues,
        jira_get_sprint_issues,
        jira_get_queue_issues,
        jira_batch_get_changelogs,
        "jira_get_*proforma*",
        "jira_get_*development_info",
        jira_get_project_epic_hierarchy,
        jira_get_cross_project_dependencies,
        searchJiraIssuesUsingJql,
        searchAtlassian,
        fetchAtlassian,
        "mcp__*atlassian*__search",
        "mcp__*atlassian*__fetch",
      ]
    classification: confidential
    untrusted: true
  atlassian-wiki:
    description: Pages hold pasted and imported text, and guests' comments
    tools:
      [
        confluence_search,
        "confluence_get_*",
        "confluence_download_*",
        "getConfluence*",
        getPagesInConfluenceSpace,
        searchConfluenceUsingCql,
      ]
    classification: confidential
    untrusted: true
  atlassian-issue-write:
    tools:
      [
        jira_add_comment,
        jira_edit_comment,
        jira_create_issue,
        jira_batch_create_issues,
        jira_update_issue,
        jira_transition_issue,
        jira_add_worklog,
        jira_move_issue,
        jira_create_issue_link,
        jira_create_remote_issue_link,
        jira_update_proforma_form_answers,
        addCommentToJiraIssue,
        createJiraIssue,
        editJiraIssue,
        addWorklogToJiraIssue,
      ]
  atlassian-wiki-write:
    tools:
      [
        "confluence_create_page*",
        "confluence_update_page*",
        confluence_add_comment,
        confluence_add_inline_comment,
        confluence_reply_to_comment,
        "confluence_upload_attachment*",
        confluence_move_page,
        confluence_copy_page,
        "createConfluence*",
        updateConfluencePage,
      ]
  atlassian-request:
    description: A request that is raised for a customer
    tools: jira_create_customer_request
    exposure: external
  atlassian-other:
    tools:
      [
        jira_delete_issue,
        confluence_delete_page,
        confluence_delete_attachment,
        confluence_set_page_restrictions,
        jira_add_watcher,
        jira_remove_watcher,
        jira_assign_issue,
        jira_link_to_epic,
        jira_create_sprint,
        jira_update_sprint,
        jira_add_issues_to_sprint,
        jira_move_issues_to_backlog,
        jira_get_user_profile,
        jira_get_transitions,
        jira_get_all_projects,
        jira_search_projects,
        jira_search_fields,
        jira_search_assignable_users,
        jira_get_agile_boards,
        jira_get_sprints_from_board,
        jira_get_link_types,
        jira_get_create_fields,
        jira_get_field_options,
        jira_get_project_issue_types,
        jira_get_project_versions,
        jira_get_project_components,
        jira_get_project_fields,
        "jira_get_service_desk*",
        jira_get_issue_watchers,
        jira_get_issue_dates,
        jira_get_issue_sla,
        confluence_search_user,
        confluence_add_label,
        atlassianUserInfo,
        getAccessibleAtlassianResources,
        getVisibleJiraProjects,
        getTransitionsForJiraIssue,
        transitionJiraIssue,
        getJiraProjectIssueTypesMetadata,
        getJiraIssueTypeMetaWithFields,
        lookupJiraAccountId,
        jira_remove_issue_link,
        "jira_get_request_type*",
        jira_create_version,
        jira_batch_create_versions,
        jira_update_version,
        confluence_list_page_templates,
        confluence_check_content_permissions,
      ]

exposure_rules:
  - description: A comment for the customer
    tools: jira_add_comment
    param: public
    not_equals: false
    exposure: external
  - description: The customer sees a service desk's ticket, except for its internal notes
    apps: atlassian-issue-write
    param:
      [
        issue_key,
        issueIdOrKey,
        project_key,
        projectKey,
        target_project_key,
        issues.project_key,
        inward_issue_key,
        outward_issue_key,
      ]
    matches: $service_desks
    exposure: external
    unless: { tools: jira_add_comment, param: public, equals: false }
  - description: An issue's number does not show its project
    apps: atlassian-issue-write
    param: [issue_key, issueIdOrKey]
    matches: '^\s*\d+\s*$'
    exposure: unknown
  - description: A public space
    apps: atlassian-wiki-write
    param: [space_key, spaceId, target_space_key, destination_space_key]
    in: $public_spaces
    exposure: public

resources:
  # A customer's own ticket may go back to the customer.
  - apps: atlassian-issue
    classification: confidential
    unless: { param: issue_key, matches: $service_desks }
  - apps: atlassian-rovo-issue
    classification: confidential
    unless: { param: issueIdOrKey, matches: $service_desks }
  # These calls send what the session never read.
  - apps: [atlassian-issue-write, atlassian-wiki-write, atlassian-request]
    param: [attachments, fields.attachments, file_path, file_paths, content_file]
    matches: '\S'
    classification: confidential
    access: send
  - { tools: [jira_move_issue, confluence_move_page, confluence_copy_page], classification: confidential, access: send }

rules:
  - id: atlassian-delete-or-open
    description: An outsider's text may be what asks to delete something, or to change who can read it
    after: untrusted
    destination:
      tools: [jira_delete_issue, confluence_delete_page, confluence_delete_attachment, confluence_set_page_restrictions]
    action: require_approval

  - id: atlassian-unknown-watcher
    description: A watcher is mailed every change
    after: untrusted
    destination: { tools: jira_add_watcher }
    when: { param: user_identifier, not_from: [prompt, trusted] }
    action: require_approval

  - id: atlassian-built-link
    description: Pages and issues show images and previews, so a link that the agent put together can carry data out
    source: { min_classification: confidential }
    after: untrusted
    destination: { apps: [atlassian-issue-write, atlassian-wiki-write] }
    when:
      param:
        [
          body,
          comment,
          commentBody,
          description,
          fields,
          additional_fields,
          issues,
          content,
          new_content,
          url,
          icon_url,
        ]
      as: links
      from: nowhere
    action: require_approval
