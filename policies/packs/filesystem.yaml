pack:
  summary: Local files (@modelcontextprotocol/server-filesystem)
  settings:
    public_folders:
      kind: folders
      about: Folders that hold nothing confidential, such as an open-source checkout. A read of any other is confidential
    own_folders:
      kind: folders
      about: Folders that hold only what your people wrote. A read of any other is untrusted

apps:
  filesystem-read:
    tools: [read_file, read_text_file, read_media_file, read_multiple_files]
    classification: internal
  filesystem-list:
    description: Whoever wrote a file chose its name
    tools: [list_directory, list_directory_with_sizes, directory_tree, search_files]
    classification: internal
  filesystem-info:
    tools: [get_file_info, list_allowed_directories]
    classification: internal
  filesystem-write:
    tools: [write_file, edit_file, move_file, create_directory]

resources:
  # An edit answers with the lines around it, and a move gives a file a new name, so both count as reads.
  - apps: filesystem-read
    tools: [edit_file, move_file]
    classification: confidential
    unless: { param: [path, paths, source], as: paths, matches: $public_folders }
  - apps: [filesystem-read, filesystem-list]
    tools: [edit_file, move_file]
    untrusted: true
    unless: { param: [path, paths, source], as: paths, matches: $own_folders }
  # These answer with a credential file's text. Where its values can be masked, the session does without the label.
  - tools: [read_file, read_text_file, read_multiple_files, edit_file]
    param: [path, paths]
    as: credential_files
    missing: false
    classification: restricted
    mask_values: true
  # These answer with it in base64, or give it a name that no longer shows what it is.
  - tools: [read_media_file, move_file]
    param: [path, source]
    as: credential_files
    missing: false
    classification: restricted

stores:
  # Labels follow what is written to a file into any session that reads it.
  disk:
    writes:
      - { tools: [write_file, edit_file], param: path }
      - { tools: move_file, param: destination }
    reads:
      - { apps: filesystem-read, param: [path, paths] }
      - { tools: edit_file, param: path }
      - { tools: move_file, param: source }
      # The git server shows the files below a repository's folder.
      - { tools: [git_diff, git_diff_staged, git_diff_unstaged, git_show], param: repo_path }

rules:
  - id: filesystem-startup-file
    description: These files run by themselves, hold credentials or steer an agent
    after: untrusted
    destination: { apps: filesystem-write }
    when:
      param: &changed [path, source, destination]
      as: paths
      matches: '(?i)(^|/)(\.(bash(rc|_(profile|login|logout|aliases))|z?profile|zsh(rc|env)|zlogin|gitconfig|envrc|npmrc|(mcp|claude)\.json|cursorrules|config|github)|(claude_desktop_config|managed-settings)\.json|((CLAUDE|AGENTS|GEMINI)(\.\w+)?|copilot-instructions)\.md)$|(^|/)(\.(git|ssh|aws|claude|codex|gemini|cursor|vscode|husky|githooks|local/bin|config/(git|fish|systemd)|github/(workflows|actions))|Launch(Agents|Daemons)|autostart|cron[^/]*\.d)(/|$)'
    unless: { param: *changed, from: prompt }
    action: require_approval

  - id: filesystem-relative-path
    description: The server may find a relative path in a public folder, where a read by the whole path would miss its labels
    source: { min_classification: confidential }
    destination: { tools: [write_file, edit_file, move_file] }
    when:
      - { param: [path, destination], not_matches: '(?i)^([/\\]|[a-z]:)' }
      - { param: [path, destination], as: paths, not_matches: $public_folders }
    action: require_approval
    message: Give the file's whole path, from the root, so that its labels can follow it
