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
    tools:
      [list_directory, list_directory_with_sizes, directory_tree, search_files, get_file_info, list_allowed_directories]
    classification: internal
  filesystem-write:
    tools: [write_file, edit_file, move_file, create_directory]

resources:
  # An edit answers with the lines around it, and a move gives a file a new name, so both count as reads.
  - apps: filesystem-read
    tools: [edit_file, move_file]
    classification: confidential
    unless: { param: [path, paths, source], as: paths, matches: $public_folders }
  - apps: filesystem-read
    tools: [edit_file, move_file]
    untrusted: true
    unless: { param: [path, paths, source], as: paths, matches: $own_folders }
  - apps: filesystem-read
    tools: [edit_file, move_file]
    param: [path, paths, source]
    as: paths
    matches: $credential_files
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

rules:
  - id: filesystem-startup-file
    description: These files run by themselves, hold credentials or steer an agent
    after: untrusted
    destination: { apps: filesystem-write }
    when:
      param: [path, destination]
      as: paths
      matches: '(?i)(^|/)(\.(bash_profile|bashrc|profile|zshrc|zshenv|zprofile|gitconfig|envrc|npmrc|mcp\.json)|claude_desktop_config\.json|(CLAUDE|AGENTS)\.md)$|(^|/)(\.(git|ssh|aws|claude|cursor|vscode|husky)|\.github/workflows|LaunchAgents|autostart|cron[^/]*\.d)(/|$)'
    unless: { param: [path, destination], from: prompt }
    action: require_approval
