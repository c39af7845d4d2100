pack:
  summary: Local repositories (mcp-server-git)
  settings:
    public_folders:
      kind: folders
      about: Folders that hold nothing confidential, such as an open-source checkout. A read of any other is confidential
    own_folders:
      kind: folders
      about: Folders that hold only what your people wrote. A read of any other is untrusted

apps:
  git-read:
    description: Reads of files and of commit messages
    tools: [git_diff, git_diff_staged, git_diff_unstaged, git_show, git_log]
    classification: internal
  git-list:
    description: Whoever made a file or a branch chose its name
    tools: [git_status, git_branch]
    classification: internal
  git-write:
    description: The server cannot push, so these stay on the machine
    tools: [git_add, git_reset, git_commit, git_create_branch, git_checkout]

resources:
  - apps: git-read
    classification: confidential
    unless: { param: repo_path, as: paths, matches: $public_folders }
  - apps: [git-read, git-list]
    untrusted: true
    unless: { param: repo_path, as: paths, matches: $own_folders }
  # A revision such as HEAD:config/.env names one file.
  - { tools: git_show, param: revision, as: credential_files, missing: false, classification: restricted }
  # The session has not read a file that it stages, but whoever reads the diff will.
  - { tools: git_add, param: files, as: credential_files, missing: false, classification: restricted, access: send }

stores:
  # Labels follow staged files and commit messages. They are kept apart from those of the folder's files.
  git:
    writes:
      - { tools: [git_add, git_commit], param: repo_path }
    reads:
      - { apps: git-read, param: repo_path }

rules:
  - id: git-stage-credential
    description: A commit is made to be shared, so after an outsider's text only the user may choose to put a credential in one
    after: untrusted
    destination: { tools: git_add }
    when: { param: files, as: credential_files, missing: false }
    unless: { param: files, from: prompt }
    action: require_approval
