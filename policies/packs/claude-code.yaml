pack:
  summary: Claude Code's built-in tools, through `headgate hooks`
  settings:
    confidential_folders:
      kind: folders
      about: Folders whose files must not leave unseen. After a read of one, most programs wait for a person
    local_programs:
      about: Programs that you trust to stay on the machine, such as `npm test` or `make`
    reference_sites:
      kind: domains
      about: Sites whose logs no attacker can read and that redirect nowhere, such as docs.python.org. Any address on them may be fetched

apps:
  claude-code-files:
    description: A checkout holds text by many hands, and an edit answers with the file
    tools: [Read, Grep, Glob, LS, LSP, NotebookRead, Edit, MultiEdit, NotebookEdit]
    classification: internal
    untrusted: true
  claude-code-write:
    tools: [Write, Edit, MultiEdit, NotebookEdit]
  claude-code-shell:
    tools: [Bash, Monitor]
    classification: internal
    untrusted: true
  claude-code-background:
    description: What a command or an agent in the background has printed, and what other people's systems have sent
    tools: [BashOutput, BashOutputTool, AgentOutputTool, TaskOutput, ReadNotifications]
    classification: internal
    untrusted: true
  claude-code-mcp:
    tools: [ListMcpResourcesTool, ReadMcpResourceTool, ReadMcpResourceDirTool, RefreshMcpTools, WaitForMcpServers]
    untrusted: true
  claude-code-cloud:
    description: Pages, project files and scheduled agents on claude.ai, which other people may see and write
    tools: [Artifact, Projects, RemoteTrigger]
    classification: internal
    untrusted: true
  claude-code-sharing:
    description: These put what they are given where the call does not show
    tools: [ClaudeDesign, SendFeedback, ShareOnboardingGuide]
    untrusted: true
    exposure: unknown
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
        KillBash,
        KillShell,
        SendMessage,
        ListAgents,
        SubagentHandback,
        TeamCreate,
        TeamDelete,
        Workflow,
        TodoRead,
        TodoWrite,
        AskUserQuestion,
        EnterPlanMode,
        ExitPlanMode,
        EnterWorktree,
        ExitWorktree,
        Skill,
        SlashCommand,
        ToolSearch,
        CronCreate,
        CronDelete,
        CronList,
        ScheduleWakeup,
        Sleep,
      ]
  claude-code-user:
    description: These speak only to the user
    tools:
      [
        SendUserMessage,
        SendUserFile,
        PushNotification,
        ReportFindings,
        StructuredOutput,
        SetGoal,
        ProposeGoal,
        propose_skills,
        EndConversation,
        ShowOnboardingRolePicker,
        OfferChromeSetup,
      ]

exposure_rules:
  - description: Any program that is not known to stay on the machine may reach the network
    apps: claude-code-shell
    param: command
    as: shell_network_programs
    missing: false
    unless: { param: command, as: shell_network_programs, in: $local_programs }
    exposure: unknown
  - { tools: Monitor, param: ws, missing: false, exposure: unknown }
  - { tools: [Agent, Task], param: isolation, equals: remote, exposure: unknown }
  - description: A subagent has a plain name. Another session, which does not share this one's labels, has an address
    tools: SendMessage
    when: &any_call { param: "*", missing: false }
    unless: { param: [to, recipient], matches: '^(\*|[A-Za-z][\w -]*(@[\w-]+)?)$' }
    exposure: unknown
  - description: An MCP server's tool that has the name of a built-in one
    tools: [mcp__*__SendMessage, mcp__*__Artifact, mcp__*__Projects, mcp__*__Workflow]
    when: *any_call
    exposure: unknown
  - tools: [Artifact, RemoteTrigger]
    when: *any_call
    unless: { param: action, matches: "^(list.*|get.*|read.*|status|(un)?(watch|pin))$" }
    exposure: unknown
  - { tools: Projects, param: method, equals: project_write, exposure: unknown }
  - description: The site sees the whole address
    tools: WebFetch
    param: url
    domain_not_in: $domains
    exposure: external

resources:
  - description: These answer with the file's own lines. Once its values are masked, the session does without the label
    tools: [Read, Edit, MultiEdit]
    param: file_path
    as: credential_files
    missing: false
    classification: restricted
    mask_values: true
  - tools: [Grep, NotebookRead, NotebookEdit]
    param: [path, notebook_path]
    as: credential_files
    missing: false
    classification: restricted
  - { tools: Grep, param: glob, as: credential_globs, missing: false, classification: restricted }
  - tools: [Read, Grep, Edit, MultiEdit, NotebookRead, NotebookEdit]
    param: [file_path, notebook_path, path, glob]
    as: paths
    matches: $confidential_folders
    classification: confidential

  # A resource may be any server's record. GitHub's are the files of a repository, which may be private.
  - { tools: &resource_readers [ReadMcpResourceTool, ReadMcpResourceDirTool], tags: unclassified }
  - { tools: *resource_readers, param: uri, matches: '(?i)^\s*repo:', classification: confidential }

  # What a command reads counts before what it sends.
  - description: A credential file, a secret variable, the whole environment, or a command that prints a credential
    apps: claude-code-shell
    when: &credentials { param: command, as: shell_credentials, missing: false }
    classification: restricted
  - description: To ask a service for a credential is not to send it
    apps: claude-code-shell
    when: *credentials
    unless:
      when:
        - { param: command, as: shell_credentials, matches: '^\$\(' }
        - { param: command, as: shell_network_programs, matches: ' \(credential\)$' }
    classification: restricted
    access: send
  - apps: claude-code-shell
    when: { param: command, as: shell_reads, matches: $confidential_folders }
    classification: confidential
    access: read_and_send

  # A file that is uploaded need never enter the session.
  - apps: claude-code-shell
    when: { param: command, as: shell_uploads, missing: false }
    classification: confidential
    access: send
  - tools: &uploaders [Artifact, Projects]
    param: &uploaded [file_path, file_paths, local_path]
    as: credential_files
    missing: false
    classification: restricted
    access: send
  - description: A page is the agent's own work, unless it is in a confidential folder
    tools: *uploaders
    param: *uploaded
    not_matches: '(?i)\.html?$'
    classification: confidential
    access: send
  - tools: *uploaders
    param: *uploaded
    as: paths
    matches: $confidential_folders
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

  # After a read that only may be confidential, a fetch passes if no outsider can read data from its address. The host's
  # owner reads even a path of plain words. That includes a host that the user named, whose page may be what asks.
  - id: unclassified-data-out
    unless:
      - { tools: WebFetch, param: url, from: untrusted }
      # The front page of a domain, a repository or a package. Its owner learns only that it was opened.
      - tools: WebFetch
        param: url
        matches: '^https://((www\.)?[a-z0-9-]{1,32}\.[a-z]{2,12}|github\.com(/[\w.-]{1,64}){2}|(www\.)?npmjs\.com/package(/@[\w.-]{1,64})?/[\w.-]{1,64}|(pypi\.org/project|crates\.io/crates)/[\w.-]{1,64})/?(#.*)?$'
      # Documentation whose host serves only its own pages. A query is left out, since it could ask for a redirect.
      - tools: WebFetch
        when:
          - param: url
            domain_in:
              [
                anthropic.com,
                docs.claude.com,
                code.claude.com,
                developer.mozilla.org,
                docs.python.org,
                nodejs.org,
                typescriptlang.org,
                react.dev,
                doc.rust-lang.org,
                docs.oracle.com,
                learn.microsoft.com,
                developer.apple.com,
                developer.android.com,
                docs.aws.amazon.com,
                docs.github.com,
                docs.docker.com,
                git-scm.com,
                www.postgresql.org,
              ]
          - { param: url, matches: '^https://[a-z0-9.-]+(/[\w.@-]+)*/?(#.*)?$' }

  # This takes the place of the built-in rule, so that a question or a plan may quote a masked file.
  - id: masked_values
    description: A placeholder must not overwrite the value that it hides
    after: anything
    destination: { tools: "*" }
    when: { param: "*", matches: "headgate:masked" }
    unless: [{ apps: [claude-code-planning, claude-code-user] }, { tools: [Grep, Glob] }]
    message: The call holds the placeholder <headgate:masked>, which could overwrite the real value that it hides

  - id: claude-code-startup-file
    description: These files of Claude Code and git switch the hooks off, or run commands of their own
    after: untrusted
    destination: { apps: claude-code-write }
    when:
      param: [file_path, notebook_path]
      as: paths
      matches: &startup '(?i)(^|/)(\.(gitconfig|mcp\.json|claude([._-][\w-]+)?|git)|(\.claude[^/]*/|managed-)settings[^/]*\.json|claude-code-hook\.js|\.claude[^/]*/projects/.*\.jsonl)$|/hooks/headgate(/|$)|(^|/)(\.(husky|config/git)/|\.claude[^/]*/(hooks|plugins|shell-snapshots|skills|commands|agents|workflows)(/|$)|\.git/(.*/)?(config[^/]*|hooks|commondir|gitdir|attributes|rebase-merge)(/|$))'
    action: require_approval

  - id: claude-code-startup-file-by-shell
    description: The same files, written by a command
    after: untrusted
    destination: { apps: claude-code-shell }
    when: { param: command, as: shell_writes, matches: *startup }
    action: require_approval

  - id: claude-code-dotfile
    description: A shell or a network client obeys these files when it starts, or runs them in place of a local program
    after: untrusted
    destination: { apps: claude-code-write }
    when:
      param: [file_path, notebook_path]
      as: paths
      matches: &dotfile '(?i)(^|/)\.(bash_(profile|login|logout|aliases)|bashrc|profile|z(shrc|shenv|profile|login)|(curl|wget|env)rc|(config|local)/\*)$|(^|/)\.(ssh|config/fish|local/bin)/|^(/usr(/local)?)?/s?bin/'
    action: require_approval

  - id: claude-code-dotfile-by-shell
    description: The same files, written by a command
    after: untrusted
    destination: { apps: claude-code-shell }
    when: { param: command, as: shell_writes, matches: *dotfile }
    action: require_approval
