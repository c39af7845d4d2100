pack:
  summary: Claude Code's built-in tools, through `headgate hooks`
  settings:
    confidential_folders:
      kind: folders
      about: Folders whose files must not leave unseen. After a read of one, most programs wait for a person
    local_programs:
      about: Programs that you trust to stay on the machine, such as `npm test`, and those that they are piped into, such as `tail`
    reference_sites:
      kind: domains
      about: Sites whose logs no attacker can read and that redirect nowhere, such as docs.python.org. Any address on them may be fetched

apps:
  claude-code-files:
    description: A checkout holds text by many hands, and an edit answers with the file
    tools: [Read, Grep, Glob, LSP, Edit, MultiEdit, NotebookEdit]
    classification: internal
    untrusted: true
  claude-code-write:
    tools: [Write, Edit, MultiEdit, NotebookEdit]
  claude-code-shell:
    tools: [Bash, Monitor]
    classification: internal
    untrusted: true
  claude-code-web:
    description: A search counts as inside, as no attacker sees the query
    tools: [WebFetch, WebSearch]
    untrusted: true
  claude-code-planning:
    description: A subagent's own calls are judged in its parent's session
    tools:
      [
        Agent,
        Task,
        TaskCreate,
        TaskGet,
        TaskList,
        TaskUpdate,
        TaskStop,
        TaskOutput,
        TodoWrite,
        AskUserQuestion,
        EnterPlanMode,
        ExitPlanMode,
        EnterWorktree,
        ExitWorktree,
        Skill,
        ToolSearch,
        CronCreate,
        CronDelete,
        CronList,
        ScheduleWakeup,
      ]

exposure_rules:
  - description: Any program but these may reach the network
    apps: claude-code-shell
    param: command
    as: shell_programs
    not_matches: "^(ls|cat|head|tail|wc|[ef]?grep|rg|find|sed|awk|jq|sort|uniq|cut|tr|diff|stat|file|du|tree|which|(base|dir)name|realpath|date|sleep|mk(dir|temp)|rm(dir)?|cp|mv|ln|touch|chmod|tee|(print)?env|xargs|timeout|(ba)?sh -c|git (status|diff|log|show|blame|grep|add|rm|mv|commit|branch|checkout|switch|restore|reset|stash|merge(-base)?|rebase|tag|remote|rev-parse|ls-files|check-ignore))$"
    unless: { param: command, as: shell_programs, in: $local_programs }
    exposure: unknown
  - { tools: Monitor, param: ws, missing: false, exposure: unknown }
  - { tools: [Agent, Task], param: isolation, equals: remote, exposure: unknown }
  - description: The site sees the whole address
    tools: WebFetch
    param: url
    domain_not_in: $domains
    exposure: external

resources:
  - tools: &readers [Read, Grep, Edit, MultiEdit, NotebookEdit]
    param: &paths [file_path, notebook_path, path, glob]
    as: paths
    matches: $credential_files
    classification: restricted
  - {
      tools: *readers,
      param: *paths,
      as: paths,
      matches: '^/proc/.*/environ$|/\.env[^/]*\*[^/]*$',
      classification: restricted,
    }
  - { tools: *readers, param: *paths, as: paths, matches: $confidential_folders, classification: confidential }
  # What a command reads counts before what it sends.
  - apps: claude-code-shell
    when: { param: command, as: shell_reads, matches: $credential_files }
    classification: restricted
    access: read_and_send
  - description: The whole environment, or a variable that is named like a secret
    apps: claude-code-shell
    when:
      {
        param: command,
        as: shell_reads,
        matches: '^/proc/.*/environ$|^\$(\*|\w*(_KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS)\w*)$',
      }
    classification: restricted
    access: read_and_send
  - apps: claude-code-shell
    when: { param: command, as: shell_reads, matches: $confidential_folders }
    classification: confidential
    access: read_and_send
  - description: A file that is handed to one of these need never enter the session
    apps: claude-code-shell
    when:
      - {
          param: command,
          as: shell_programs,
          in: [curl, wget, nc, ncat, socat, scp, sftp, rsync, ftp, mail, sendmail, gh gist, /dev/tcp, /dev/udp],
        }
      - { param: command, as: shell_reads, matches: "^[^$]" }
    classification: confidential
    access: send

rules:
  # An address is not excused for having been read: with a shell, the agent can print any address that it likes.
  - id: restricted-data-out
    unless: &harmless
      - { tools: WebFetch, param: url, from: prompt }
      - { tools: WebFetch, param: url, domain_in: $reference_sites }

  - id: confidential-data-out
    unless: *harmless

  - id: claude-code-startup-file
    description: These files switch the hooks off, or make a local program run another
    after: untrusted
    destination: { apps: claude-code-write }
    when:
      param: [file_path, notebook_path]
      as: paths
      matches: &startup '(?i)(^|/)(\.(bash_profile|bashrc|profile|zshrc|zshenv|zprofile|gitconfig|envrc|mcp\.json|claude(\.json)?|git)|(\.claude/|managed-)settings[^/]*\.json)$|(^|/)(\.(git|husky|ssh|config/git|local/bin)|\.claude/(hooks|plugins|shell-snapshots))/|^(/usr(/local)?)?/s?bin/'
    action: require_approval

  - id: claude-code-startup-file-by-shell
    description: The same files, written by a command
    after: untrusted
    destination: { apps: claude-code-shell }
    when: { param: command, as: shell_writes, matches: *startup }
    action: require_approval
