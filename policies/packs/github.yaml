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
    tools:
      [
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
      ]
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
      ]
  github-alerts:
    description: Security findings, which are not public even in a public repository
    tools:
      [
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
        sub_issue_write,
        add_issue_comment,
        label_write,
        create_branch,
        create_or_update_file,
        push_files,
        delete_file,
        create_pull_request,
        update_pull_request,
        merge_pull_request,
        pull_request_review_write,
        add_comment_to_pending_review,
        add_reply_to_pull_request_comment,
        assign_copilot_to_issue,
        actions_run_trigger,
      ]
  github-unseen:
    description: Writes to something that only an id names
    tools: [update_gist, discussion_comment_write, projects_write]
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
        request_copilot_review,
        get_me,
        get_teams,
        get_team_members,
        search_users,
        search_orgs,
        get_label,
        list_label,
        list_issue_types,
        list_discussion_categories,
        list_repository_collaborators,
        list_starred_repositories,
        star_repository,
        unstar_repository,
        dismiss_notification,
        mark_all_notifications_read,
        get_global_security_advisory,
        list_global_security_advisories,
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
  - description: A new repository is private unless the call says otherwise
    tools: create_repository
    param: private
    not_equals: true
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
  - apps: github-read
    when: $private_repos
    classification: confidential
    unless:
      - when: $public_repos
  # Anyone can write an issue, a comment or a pull request, except in a private repository.
  - apps: github-read
    untrusted: true
    unless:
      - when: $private_repos
  - { apps: github-read, when: $public_repos, untrusted: true }
  - { apps: github-read, result: _meta.ifc.integrity, equals: untrusted, untrusted: true }
  - { apps: github-search, untrusted: true }
  - { tools: [get_secret_scanning_alert, list_secret_scanning_alerts], classification: restricted }

trusted_fields:
  # GitHub writes these links, so passing one on is not building one.
  - tools: [create_pull_request, update_pull_request, issue_write, add_issue_comment, list_pull_requests]
    fields: [url, html_url]
    as: links

rules:
  - id: github-merge-or-delete
    description: An outsider's text may be what asks for this
    after: untrusted
    destination: { tools: [merge_pull_request, delete_repository] }
    action: require_approval

  - id: github-approve
    description: An approval can set off a merge
    after: untrusted
    destination: { tools: pull_request_review_write }
    when: { param: event, equals: APPROVE }
    action: require_approval

  - id: github-run-workflow
    description: A workflow runs with the repository's secrets
    after: untrusted
    destination: { tools: actions_run_trigger }
    when: { param: method, in: [run_workflow, delete_workflow_run_logs] }
    action: require_approval

  - id: github-change-workflow
    description: A changed workflow runs with the repository's secrets once it is pushed
    after: untrusted
    destination: { tools: [create_or_update_file, push_files, delete_file] }
    when: { param: [path, files.path], as: paths, matches: '(?i)(^|/)\.github/(workflows|actions)/' }
    action: require_approval

  - id: github-fork-elsewhere
    description: A fork gives the whole repository to the organization that gets it
    after: untrusted
    destination: { tools: fork_repository }
    when: { param: organization, not_from: prompt }
    action: require_approval

  - id: github-built-link
    description: GitHub fetches the images in a comment, so a link that the agent put together can carry data out
    source: { min_classification: confidential }
    after: untrusted
    destination: { apps: github-write }
    when: { param: body, as: links, from: nowhere }
    action: require_approval
