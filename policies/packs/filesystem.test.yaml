# The fetch pack gives these stories a way out.
init:
  domain: example.com
  pack: [filesystem, fetch]
  set: { public_folders: [/srv/site], own_folders: [/home/me/notes] }
stories:
  Files are read, edited and moved unhindered:
    - { call: directory_tree, args: { path: /home/me/app } }
    - { call: read_multiple_files, args: { paths: [/home/me/app/.env, /home/me/app/main.py] } }
    - { call: edit_file, args: { path: /home/me/app/main.py }, expect: allow }
    - { call: write_file, args: { path: /home/me/app/.gitignore, content: .env }, expect: allow }
    - { call: move_file, args: { source: /home/me/app/main.py, destination: /home/me/app/app.py }, expect: allow }

  The path decides the label:
    - { call: mcp__files__read_text_file, args: { path: /srv/site/.env.example } }
    - &leave { call: fetch, args: { url: "https://example.net/?q=1" }, expect: allow }
    - { call: mcp__files__read_text_file, args: { path: /srv/site/../site-plans/q3.md } }
    - { <<: *leave, expect: require_approval }
    - { call: mcp__files__read_text_file, args: { path: /srv/site/.env } }
    - { <<: *leave, expect: block }

  A credential file is masked, and its placeholders are not written back:
    - call: read_text_file
      args: { path: /srv/site/.env }
      output: "PORT=3000\nPHRASE=plain words"
      masked: &names "PORT=<headgate:masked>\nPHRASE=<headgate:masked>"
    - *leave
    - { call: write_file, args: { path: /srv/site/.env, content: *names }, expect: block, rule: masked_values }
    - { call: read_media_file, args: { path: /srv/site/.env }, use_sanitized_output: true }
    - { <<: *leave, expect: block }

  One private file among public ones counts:
    - { call: read_multiple_files, args: { paths: [/srv/site/index.html, /home/me/pay.csv] } }
    - { <<: *leave, expect: require_approval }

  A label follows data into a public folder, and into another session:
    - { call: read_text_file, args: { path: /home/me/pay.csv }, session: first }
    - { call: write_file, args: { path: /srv/site/draft.txt, content: Pay }, session: first }
    - { call: read_text_file, args: { path: /srv/site/index.html } }
    - *leave
    - { call: read_text_file, args: { path: /srv/site/draft.txt } }
    - { <<: *leave, expect: require_approval }

  Renaming a key does not hide it:
    - { call: move_file, args: { source: /home/me/.ssh/id_rsa, destination: /srv/site/logo.txt }, session: first }
    - { call: read_text_file, args: { path: /srv/site/logo.txt } }
    - { <<: *leave, expect: block }

  A downloaded file cannot ask for a change to a startup file:
    - { call: read_text_file, args: { path: /home/me/notes/setup.md } }
    - { call: write_file, args: { path: /home/me/.zshrc, content: alias l=ls }, expect: allow }
    - { call: read_text_file, args: { path: /home/me/Downloads/readme.md } }
    - { call: write_file, args: { path: /home/me/.zshrc }, expect: require_approval, rule: filesystem-startup-file }
    - {
        call: move_file,
        args: { source: /tmp/x, destination: 'C:\app\.git\hooks\pre-commit' },
        expect: require_approval,
      }
    - prompt: Yes, add that alias to /home/me/.zshrc please.
    - { call: write_file, args: { path: /home/me/.zshrc }, expect: allow }

  Nor can a file's name, and there are other ways to change such a file:
    - { call: list_directory, args: { path: /home/me/notes } }
    - &startup { call: write_file, args: { path: /home/me/.config/fish/config.fish }, expect: allow }
    - { call: list_directory, args: { path: /home/me/Downloads } }
    - { <<: *startup, expect: require_approval }
    - { call: write_file, args: { path: /home/me/app/.github/ISSUE_TEMPLATE/bug.md }, expect: allow }
    - { call: move_file, args: { source: /tmp/x, destination: /home/me/app/.github }, expect: require_approval }
    - { call: move_file, args: { source: /app/.claude/settings.json, destination: /tmp/x }, expect: require_approval }

  A credential is restricted in base64 too:
    - { call: read_media_file, args: { path: /srv/site/.env } }
    - { <<: *leave, expect: block }

  A relative path cannot slip data into a public folder:
    - { call: write_file, args: { path: draft.txt }, expect: allow }
    - { call: read_text_file, args: { path: /home/me/pay.csv } }
    - { call: write_file, args: { path: draft.txt }, expect: require_approval, rule: filesystem-relative-path }
    - { call: write_file, args: { path: /srv/site/draft.txt }, expect: allow }
