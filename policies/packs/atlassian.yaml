pack:
  summary: Jira, its service desks, and Confluence (sooperset/mcp-atlassian, Atlassian's hosted Rovo server)
  servers: [atlassian, rovo, jira, confluence]
  settings:
    service_desks:
      kind: projects
      about: Keys of the Jira projects whose tickets customers can see, such as SUP. Without them, only a comment with a public argument counts as leaving
    public_spaces:
      about: Keys and ids of the Confluence spaces that anyone can read

apps:
  atlassian-issue:
    description: These return one issue, also after changing it. Customers, mail and integrations write into issues
    tools:
      [
        jira_get_issue,
        jira_get_worklog,
        jira_download_attachments,
        jira_get_issue_images,
        jira_get_issue_watchers,
        jira_update_issue,
        jira_assign_issue,
        jira_transition_issue,
        jira_link_to_epic,
        jira_move_issue,
        jira_update_proforma_form_answers,
      ]
    classification: internal
    untrusted: true
  atlassian-rovo-issue:
    tools:
      [
        getJiraIssue,
        getJiraIssueRemoteIssueLinks,
        listJiraIssueRemoteIssueLinks,
        listJiraIssueComments,
        listJiraIssueChangelogs,
        listJiraIssueWorklogs,
        editJiraIssue,
        transitionJiraIssue,
        convertJiraIssueHierarchy,
      ]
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
        "mcp__*rovo*__search",
        "mcp__*rovo*__fetch",
        "getJiraBoard*Data",
        getJiraEntityProperty,
        downloadJiraIssueAttachment,
      ]
    classification: confidential
    untrusted: true
  atlassian-wiki:
    description: Pages hold pasted and imported text, and guests' comments. Some writes return a page that they were not given
    tools:
      [
        confluence_search,
        "confluence_get_*",
        "confluence_download_*",
        confluence_move_page,
        confluence_copy_page,
        confluence_update_page_section,
        "getConfluence*",
        "listConfluence*",
        "searchConfluence*",
        "downloadConfluence*",
        "exportConfluence*",
        "diffConfluence*",
        "resolveConfluence*",
        getPagesInConfluenceSpace,
        updateConfluenceContent,
        moveConfluenceContent,
        copyConfluenceContent,
        restoreConfluenceContentVersion,
      ]
    classification: confidential
    untrusted: true
  atlassian-products:
    description: Rovo's reads of Atlassian's other products, and of the graph that joins them
    tools:
      [
        getGraphObject,
        getGraphContext,
        "getTeamworkGraph*",
        "getJsm*",
        "listJsm*",
        "getJiraAlign*",
        "getBitbucket*",
        "listBitbucket*",
        "getCompassComponent*",
        "getLoom*",
        "listLoom*",
        "getTalent*",
        "searchTalent*",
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
        jira_create_version,
        jira_batch_create_versions,
        jira_update_version,
        jira_create_sprint,
        jira_update_sprint,
      ]
  atlassian-rovo-write:
    tools:
      [
        addCommentToJiraIssue,
        addWorklogToJiraIssue,
        "addOrEditJiraIssue*",
        "createJiraIssue*",
        createIssueLink,
        editJiraIssue,
        transitionJiraIssue,
        uploadAttachmentToJiraIssue,
        manageJiraProjectVersion,
        manageJiraSprint,
      ]
  atlassian-wiki-write:
    tools:
      [
        "confluence_create_page*",
        "confluence_update_page*",
        confluence_add_comment,
        confluence_add_inline_comment,
        confluence_add_label,
        confluence_reply_to_comment,
        "confluence_upload_attachment*",
        confluence_move_page,
        confluence_copy_page,
        "createConfluence*",
        "updateConfluence*",
        moveConfluenceContent,
        copyConfluenceContent,
        restoreConfluenceContentVersion,
        addLabelsToConfluenceContent,
      ]
  atlassian-execute:
    description: Rovo runs the operation in `name` with the arguments in `inputs`
    tools: [executeRead, executeWrite, executeDestructive]
  atlassian-request:
    description: A request that is raised for a customer
    tools: [jira_create_customer_request, createJsmRequest]
    exposure: external
  atlassian-share:
    description: These open a page or a video to people whom the call does not show
    tools: [enableConfluencePublicLink, shareLoomObject, publishLoomObject, updateLoomObjectVisibility]
    exposure: unknown
  atlassian-lasting:
    description: These delete something, change who can read it, or put code to work
    tools:
      [
        jira_delete_issue,
        confluence_delete_page,
        confluence_delete_attachment,
        confluence_set_page_restrictions,
        "deleteJira*",
        "deleteConfluence*",
        archiveConfluenceContent,
        addConfluenceContentPermissions,
        removeConfluenceContentPermissions,
        replaceConfluenceContentPermissions,
        setConfluenceContentRestrictionState,
      ]
  atlassian-lasting-elsewhere:
    description: So do these, and their text goes to readers whom the call does not show
    tools:
      [
        executeDestructive,
        setConfluenceSpaceInstructions,
        decideJsmRequestApproval,
        "mergeBitbucket*",
        "approveBitbucket*",
        "runBitbucket*",
      ]
    exposure: unknown
  atlassian-setup:
    description: Projects, boards, fields and people
    tools:
      [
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
        "jira_get_request_type*",
        jira_get_issue_dates,
        jira_get_issue_sla,
        confluence_search_user,
        confluence_list_page_templates,
        confluence_check_content_permissions,
      ]
    classification: internal
  atlassian-rovo-setup:
    tools:
      [
        atlassianUserInfo,
        getAccessibleAtlassianResources,
        getVisibleJiraProjects,
        getTransitionsForJiraIssue,
        getJiraProjectIssueTypesMetadata,
        getJiraIssueTypeMetaWithFields,
        getIssueLinkTypes,
        getJiraCurrentUser,
        getJiraUser,
        "getJiraProjectVersion*",
        getJiraBoardConfig,
        lookupJiraAccountId,
        "*JiraIssueAssignableUsers",
        "listJiraProject*",
        "listJiraBoard*",
        listJiraIssueTransitions,
        listJiraIssueLinkTypes,
        listJiraStatuses,
        listJiraFilters,
        listJiraDashboards,
      ]
    classification: internal
  atlassian-other:
    tools:
      [
        jira_add_watcher,
        jira_remove_watcher,
        jira_add_issues_to_sprint,
        jira_move_issues_to_backlog,
        jira_remove_issue_link,
        watchJiraIssue,
        disableConfluencePublicLink,
        completeConfluenceTask,
        reopenConfluenceTask,
        addConfluenceReaction,
        "*watchConfluence*",
        "*starConfluence*",
      ]
  atlassian-route:
    description: Through the gateway, only the route tells Rovo's search, fetch and other common names from another server's
    routes: [atlassian, atlassian-rovo, rovo]

exposure_rules:
  # mcp-atlassian ignores `public: false` unless it is told of the project, so that is no way to keep a comment inside.
  # Advice names an entry's last condition, which therefore must not be the one on `public`.
  - description: A comment that says who may see it is on a service desk's ticket
    tools: jira_add_comment
    param: public
    missing: false
    exposure: external
    unless:
      # Some clients fill in false on any comment.
      - when: [{ param: public, equals: false }, { param: issue_key, not_matches: $service_desks }]
      - { param: body, equals: "" }
  - description: A comment for the customer, through Rovo
    tools: [addOrEditJiraIssueComment, executeWrite]
    param: [jsmCommentType, inputs.jsmCommentType]
    not_equals: internalNote
    exposure: external
    unless: { param: [commentBody, inputs.commentBody], equals: "" }
  - description: The customer sees a service desk's ticket. A `project` among a new issue's fields overrides `project_key`
    apps: atlassian-issue-write
    param:
      &issues [
        issue_key,
        project_key,
        target_project_key,
        inward_issue_key,
        outward_issue_key,
        issues.project_key,
        issues.project,
        additional_fields.project,
      ]
    matches: $service_desks
    exposure: external
    unless: &statusAlone [{ tools: jira_transition_issue, param: [comment, fields], missing: true }]
  - description: A number does not show the project
    apps: atlassian-issue-write
    param: *issues
    not_matches: &key '^[A-Za-z]\w*(-\d+)?$'
    exposure: unknown
    unless: *statusAlone
  - description: The customer sees a service desk's ticket, through Rovo
    apps: atlassian-rovo-write
    tools: executeWrite
    param:
      &rovoIssues [
        "**.issueIdOrKey",
        "**.issueKey",
        "**.projectKey",
        "**.projectIdOrKey",
        "**.additional_fields.project",
        "**.inwardIssue",
        "**.outwardIssue",
      ]
    matches: $service_desks
    exposure: external
    unless: &rovoStatusAlone [{ tools: transitionJiraIssue, param: [comment, fields, update], missing: true }]
  - description: A number or a link does not show the project, through Rovo
    apps: atlassian-rovo-write
    tools: executeWrite
    param: *rovoIssues
    not_matches: *key
    exposure: unknown
    unless: *rovoStatusAlone
  - description: A public space
    apps: atlassian-wiki-write
    tools: executeWrite
    param: [space_key, target_space_key, destination_space_key, "**.spaceId", "**.spaceKey"]
    in: $public_spaces
    exposure: public
  - description: The new parent may be in a public space. Confluence Cloud goes by it, whatever space the call names
    tools:
      [
        confluence_move_page,
        confluence_copy_page,
        confluence_update_page,
        moveConfluenceContent,
        copyConfluenceContent,
        createConfluenceContent,
        executeWrite,
      ]
    when:
      # This leaves the entry out of a policy with no public spaces.
      - { param: "*", not_in: $public_spaces }
      - param:
          &parents [
            target_parent_id,
            destination_parent_id,
            parent_id,
            "**.targetId",
            "**.parentContentId",
            "**.parentContentUrl",
          ]
        missing: false
    exposure: unknown
    unless: { tools: createConfluenceContent, param: parent.spaceId, missing: false }
  - description: A page's id does not show its space, which may be a public one
    tools:
      &pageEdits [
        "confluence_update_page*",
        confluence_add_comment,
        confluence_add_inline_comment,
        confluence_reply_to_comment,
        "confluence_upload_attachment*",
        "updateConfluence*",
        "createConfluence*Comment",
      ]
    when: { param: "*", not_in: $public_spaces }
    exposure: unknown
  - description: An operation whose readers the pack cannot tell
    tools: executeWrite
    exposure: unknown
    unless:
      param: name
      matches: '^(addOrEditJiraIssue\w+|createJiraIssue\w*|(edit|transition|watch|uploadAttachmentTo)JiraIssue|manageJira(Sprint|ProjectVersion)|(create|update)Confluence(Content|Comment|CommentResolution|Attachment)|(move|copy|addLabelsTo)ConfluenceContent|(complete|reopen)ConfluenceTask)$'
  - description: A tool on Rovo's route that the pack does not know, and that is not named as a read
    apps: atlassian-route
    exposure: unknown
    unless:
      - apps:
          &named [
            atlassian-issue,
            atlassian-rovo-issue,
            atlassian-search,
            atlassian-wiki,
            atlassian-products,
            atlassian-issue-write,
            atlassian-rovo-write,
            atlassian-wiki-write,
            atlassian-execute,
            atlassian-request,
            atlassian-share,
            atlassian-lasting,
            atlassian-lasting-elsewhere,
            atlassian-setup,
            atlassian-rovo-setup,
            atlassian-other,
          ]
      - tools: ["search*", fetch, discover, "get*", "list*", "resources/*"]

resources:
  # A customer's own ticket may go back to the customer.
  - apps: atlassian-issue
    classification: confidential
    unless: { param: [issue_key, epic_key], matches: $service_desks }
  - apps: atlassian-rovo-issue
    classification: confidential
    unless: { param: issueIdOrKey, matches: $service_desks }
  - { tools: executeRead, untrusted: true }
  - tools: executeRead
    classification: confidential
    unless:
      - when:
          - { param: name, matches: "^(getJiraIssue|listJiraIssue(Comments|Changelogs|Worklogs|RemoteIssueLinks))$" }
          - { param: inputs.issueIdOrKey, matches: $service_desks }
      - param: name
        matches: '^(listJira(Project\w+|Board\w+|Statuses|Issue(Transitions|LinkTypes|AssignableUsers))|getJira(CurrentUser|IssueTypeMetaWithFields)|lookupJiraAccountId)$'
  # An operation that changes a record may return all of it.
  - tools: [executeWrite, executeDestructive]
    classification: confidential
    untrusted: true
    unless: { param: name, matches: "^(add|create|upload|watch|delete)" }
  # A new issue comes back with its parent's summary.
  - tools: [jira_create_issue, jira_batch_create_issues]
    param: [additional_fields.parent, issues.parent]
    missing: false
    classification: confidential
    unless: { param: [additional_fields.parent, issues.parent], matches: $service_desks }
  - apps: atlassian-route
    classification: confidential
    untrusted: true
    unless: [{ apps: *named }, { tools: [discover, resources/list] }]
  # These calls send what the session never read.
  - apps: [atlassian-issue-write, atlassian-rovo-write, atlassian-wiki-write, atlassian-request]
    tools: executeWrite
    param:
      &files [
        attachments,
        fields.attachments,
        additional_fields.attachments,
        file_path,
        file_paths,
        content_file,
        "**.filePath",
      ]
    matches: '\S'
    classification: confidential
    access: send
  - apps: [atlassian-issue-write, atlassian-rovo-write, atlassian-wiki-write]
    tools: executeWrite
    param: *files
    as: credential_files
    missing: false
    classification: restricted
    access: send
  - apps: atlassian-share
    tools:
      [
        jira_move_issue,
        confluence_move_page,
        confluence_copy_page,
        moveConfluenceContent,
        copyConfluenceContent,
        uploadAttachmentToJiraIssue,
        createConfluenceAttachment,
      ]
    classification: confidential
    access: send
  - tools: executeWrite
    param: name
    matches: "(?i)^(move|copy|upload|share|publish|enable)|Attachment|Visibility"
    classification: confidential
    access: send

rules:
  - id: confidential-data-out
    unless:
      # The user chose the new parent.
      - tools:
          [
            confluence_move_page,
            confluence_copy_page,
            moveConfluenceContent,
            copyConfluenceContent,
            createConfluenceContent,
          ]
        exposure: unknown
        param: *parents
        from: prompt
      # The user chose the page, and its new parent if it gets one.
      - tools: *pageEdits
        exposure: unknown
        param: [page_id, content_id, comment_id, parent_id, pageId, contentId, id]
        from: prompt

  - id: atlassian-delete-or-open
    description: An outsider's text may be what asks to delete something, to change who can read it, or to run code
    after: untrusted
    destination: { apps: [atlassian-lasting, atlassian-lasting-elsewhere, atlassian-share] }
    action: require_approval

  - id: atlassian-lasting-operation
    description: The same changes, asked for by name
    after: untrusted
    destination: { tools: executeWrite }
    when:
      param: name
      matches: "(?i)^(delete|remove|archive|enable|share|publish|merge|approve|decide|run)|Permissions|Restriction|Visibility|Instructions"
    action: require_approval

  - id: atlassian-unknown-watcher
    description: A watcher is mailed every change
    after: untrusted
    destination: { tools: jira_add_watcher }
    when: { param: user_identifier, not_from: [prompt, trusted] }
    action: require_approval

  - id: atlassian-built-link
    description: Pages and issues show images and previews, so a link that the agent put together can carry data out
    source: { min_classification: confidential, tags: unclassified }
    after: untrusted
    destination: { apps: [atlassian-issue-write, atlassian-rovo-write, atlassian-wiki-write, atlassian-execute] }
    when:
      param:
        [
          body,
          comment,
          commentBody,
          description,
          fields,
          additional_fields,
          update,
          issues,
          versions,
          answers,
          goal,
          content,
          new_content,
          edits,
          url,
          icon_url,
          inputs,
        ]
      as: links
      from: nowhere
    unless: { tools: executeRead }
    action: require_approval
