pack:
  summary: Repositories, issues, pull requests and gists (github/github-mcp-server)
  settings:
    private_repos:
      kind: repositories
      about: Repositories that only your people can read, as acme/billing or acme/*. A write to any other is held after a confidential read
    public_repos:
      kind: repositories
      about: Repositories that anyone can read. A read of any other is confidential, unless the server labels it public

apps:
  github-read:
    description: Reads of the one repository that owner and repo name
    tools: [
        get_file_contents,
        get_file_blame,
        get_repository_tree,
        get_commit,
        list_commits,
        list_branches,
        list_tags,
        get_tag,
        list_releases,
        get_latest_release,
        get_release_by_tag,
        issue_read,
        list_issues,
        pull_request_read,
        list_pull_requests,
        get_discussion,
        get_discussion_comments,
        list_discussions,
        actions_get,
        actions_list,
        get_job_logs,
        find_duplicate,
        issue_dependency_read,
        get_check_run,
        get_copilot_job_status,
        # These writes answer with the whole issue.
        sub_issue_write,
        add_sub_issue,
        remove_sub_issue,
        reprioritize_sub_issue,
        issue_dependency_write,
        # Older servers have a tool for each method.
        get_issue,
        get_issue_comments,
        list_sub_issues,
        "get_pull_request*",
        "get_workflow*",
        "list_workflow*",
      ]
  github-settings:
    description: Labels, categories and the like, which a repository's own people write
    tools: [get_label, list_label, list_issue_types, list_issue_fields, list_discussion_categories, ui_get]
  github-people:
    tools: [get_teams, get_team_members, list_repository_collaborators]
    classification: internal
  github-public:
    description: What anyone can read, and outsiders write
    tools:
      [
        search_users,
        search_orgs,
        get_global_security_advisory,
        list_global_security_advisories,
        github_support_docs_search,
      ]
    untrusted: true
  github-search:
    description: Reads that can span repositories, whatever owner and repo say
    tools:
      [
        search_code,
        search_commits,
        search_issues,
        search_pull_requests,
        search_repositories,
        list_notifications,
        get_notification_details,
        get_gist,
        list_gists,
        projects_get,
        projects_list,
        list_starred_repositories,
        get_copilot_space,
        list_copilot_spaces,
        repository_ruleset_read,
        custom_properties_read,
      ]
  github-alerts:
    description: Security findings, which are not public even in a public repository
    tools:
      [
        get_code_quality_finding,
        get_code_scanning_alert,
        list_code_scanning_alerts,
        get_dependabot_alert,
        list_dependabot_alerts,
        get_secret_scanning_alert,
        list_secret_scanning_alerts,
        list_repository_security_advisories,
        list_org_repository_security_advisories,
      ]
    classification: confidential
    untrusted: true
  github-write:
    description: Writes to the one repository that owner and repo name
    tools:
      [
        issue_write,
        create_issue,
        update_issue,
        "update_issue_*",
        set_issue_fields,
        sub_issue_write,
        add_sub_issue,
        remove_sub_issue,
        reprioritize_sub_issue,
        issue_dependency_write,
        add_issue_comment,
        label_write,
        create_branch,
        create_or_update_file,
        push_files,
        delete_file,
        create_pull_request,
        create_pull_request_with_copilot,
        update_pull_request,
        update_pull_request_title,
        update_pull_request_body,
        merge_pull_request,
        enable_pr_auto_merge,
        pull_request_review_write,
        create_pull_request_review,
        create_and_submit_pull_request_review,
        submit_pending_pull_request_review,
        add_comment_to_pending_review,
        add_pull_request_review_comment,
        add_reply_to_pull_request_comment,
        assign_copilot_to_issue,
        assign_copilot_to_issue_with_intent,
        actions_run_trigger,
        run_workflow,
        delete_workflow_run_logs,
        create_repository_ruleset,
      ]
  github-unseen:
    description: Writes to something that only an id names
    tools: [update_gist, discussion_comment_write, projects_write, custom_properties_write]
    exposure: unknown
  github-gist:
    description: Even a secret gist is open to whoever has its link
    tools: create_gist
    exposure: external
  github-other:
    tools:
      [
        create_repository,
        delete_repository,
        fork_repository,
        update_pull_request_branch,
        update_pull_request_state,
        update_pull_request_draft_state,
        disable_pr_auto_merge,
        request_pull_request_reviewers,
        request_copilot_review,
        delete_pending_pull_request_review,
        resolve_review_thread,
        unresolve_review_thread,
        add_issue_reaction,
        add_issue_comment_reaction,
        add_pull_request_review_comment_reaction,
        get_me,
        star_repository,
        unstar_repository,
        dismiss_notification,
        mark_all_notifications_read,
        manage_notification_subscription,
        manage_repository_notification_subscription,
      ]

exposure_rules:
  - description: A call does not show who can read its repository
    apps: github-write
    when: { param: "*", missing: false }
    exposure: unknown
    unless:
      - when: $private_repos
  - description: A public repository
    apps: github-write
    when: $public_repos
    exposure: public
  - description: Older servers make a new repository public unless the call says that it is private
    tools: create_repository
    unless: { param: private, equals: true }
    exposure: public
  - description: A public gist
    tools: create_gist
    param: public
    not_equals: false
    exposure: public

resources:
  # With its ifc_labels flag, the server labels each result in _meta.ifc.
  - apps: github-read
    classification: confidential
    unless:
      - { result: _meta.ifc.confidentiality, equals: public }
      - when: $public_repos
  - apps: github-search
    classification: confidential
    unless:
      - { result: _meta.ifc.confidentiality, equals: public }
  # This one holds even if the output is never reported.
  - apps: [github-read, github-settings]
    when: $private_repos
    classification: confidential
    unless:
      - when: $public_repos
  - apps: [github-settings, github-people]
    when: { result: _meta.ifc.confidentiality, equals: private }
    classification: confidential
  # The server labels a secret gist public, since its link is all that guards it.
  - { tools: [get_gist, list_gists], result: public, equals: false, classification: confidential }
  # A linked issue may be in another repository than the one that the call names and the server labels, so it may be private.
  - tools: issue_read
    when: [{ param: method, in: [get_sub_issues, get_parent] }, &linked { result: "**.title", missing: false }]
    tags: unclassified
    untrusted: true
  - tools: [list_sub_issues, issue_dependency_read, issue_dependency_write]
    when: *linked
    tags: unclassified
    untrusted: true
  # This write answers with the item, and so with its issue's title.
  - { tools: projects_write, param: method, equals: update_project_item, classification: confidential, untrusted: true }
  # A file that is read as a resource has no label from the server.
  - tools: [resources/read, ReadMcpResourceTool]
    when: { param: uri, matches: '(?i)^\s*repo:' }
    classification: confidential
    untrusted: true
  # Anyone can write an issue, a comment or a pull request, except in a private repository.
  - apps: [github-read, github-settings]
    untrusted: true
    unless:
      - when: $private_repos
  - { apps: github-read, when: $public_repos, untrusted: true }
  - { apps: github-read, result: _meta.ifc.integrity, equals: untrusted, untrusted: true }
  - { apps: github-search, untrusted: true }
  - { tools: [get_secret_scanning_alert, list_secret_scanning_alerts], classification: restricted }

trusted_fields:
  # GitHub writes these links, so passing one on is not building one.
  - tools: [create_pull_request, update_pull_request, issue_write, create_issue, add_issue_comment, list_pull_requests]
    fields: [url, html_url]
    as: links

rules:
  - id: github-merge-or-delete
    description: An outsider's text may be what asks for this
    after: untrusted
    destination: { tools: [merge_pull_request, enable_pr_auto_merge, delete_repository] }
    action: require_approval

  - id: github-approve
    description: An approval can set off a merge
    after: untrusted
    destination: { apps: github-write, tools: "*pull_request_review*" }
    when: { param: event, equals: APPROVE }
    action: require_approval

  - id: github-run-workflow
    description: A workflow runs with the repository's secrets
    after: untrusted
    destination: { tools: [actions_run_trigger, run_workflow, delete_workflow_run_logs] }
    unless:
      - { tools: actions_run_trigger, param: method, in: [rerun_workflow_run, rerun_failed_jobs, cancel_workflow_run] }
    action: require_approval

  - id: github-change-workflow
    description: A changed workflow runs with the repository's secrets once it is pushed
    after: untrusted
    destination: { tools: [create_or_update_file, push_files, delete_file] }
    # The server puts a path into a URL as it is, so escapes such as %77 can spell the folder too.
    when:
      param: [path, files.path]
      as: paths
      matches: '(?i)(^|/)\.github/(workflows|actions)/|%(2[ef]|[4-7][\da-f])'
    action: require_approval

  - id: github-fork-elsewhere
    description: A fork or a new repository, even a private one, belongs to the organization that gets it
    after: untrusted
    destination: { tools: [fork_repository, create_repository] }
    when: { param: organization, not_from: prompt }
    action: require_approval

  - id: github-built-link
    description: GitHub fetches the images in a comment, so a link that the agent put together can carry data out
    source: { min_classification: confidential, tags: unclassified }
    after: untrusted
    destination: { apps: github-write }
    when: { param: [body, custom_instructions, problem_statement], as: links, from: nowhere }
    action: require_approval
