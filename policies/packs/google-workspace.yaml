pack:
  summary: Gmail, Drive, Docs, Sheets, Slides, Forms, Calendar, Tasks, Chat, Contacts and Apps Script (workspace-mcp, and @gongrzhe/server-gmail-autoauth-mcp)
  servers: [google-workspace, workspace, google, gmail]

apps:
  google-inbox:
    description: Anyone can send you mail
    tools:
      [
        search_gmail_messages,
        get_gmail_message_content,
        get_gmail_messages_content_batch,
        get_gmail_thread_content,
        get_gmail_threads_content_batch,
        get_gmail_attachment_content,
        read_email,
        search_emails,
        download_attachment,
      ]
    classification: confidential
    untrusted: true
  google-files:
    description: Anyone can share a file with you, or answer a form
    tools:
      [
        search_drive_files,
        list_drive_items,
        get_drive_file_content,
        get_drive_file_download_url,
        search_docs,
        list_docs_in_folder,
        get_doc_content,
        get_doc_as_markdown,
        inspect_doc_structure,
        list_spreadsheets,
        get_spreadsheet_info,
        read_sheet_values,
        list_sheet_tables,
        get_presentation,
        get_page,
        get_form,
        get_form_response,
        list_form_responses,
        list_document_comments,
        list_spreadsheet_comments,
        list_presentation_comments,
        get_drive_file_permissions,
        check_drive_file_public_access,
        get_drive_shareable_link,
        get_script_project,
        get_script_version,
        get_script_activity,
        list_script_deployments,
        run_script_function,
        debug_table_structure,
        render_page_to_image,
      ]
    classification: confidential
    untrusted: true
  google-calendar:
    description: Anyone can invite you, and tasks are made from mail or assigned in shared files
    tools: [get_events, list_calendars, list_task_lists, get_task_list, list_tasks, get_task]
    classification: confidential
    untrusted: true
  google-chat:
    description: Outsiders can join a space
    tools: [list_spaces, get_messages, search_messages, download_chat_attachment]
    classification: confidential
    untrusted: true
  google-unseen:
    description: The call does not show who reads a space, a form or a search, or where a script sends
    tools:
      [
        send_message,
        set_publish_settings,
        search_custom,
        run_script_function,
        manage_script_content,
        manage_script_project,
        manage_script_version,
        manage_script_trigger,
        manage_deployment,
      ]
    source_tools: [send_message, search_custom]
    untrusted: true
    exposure: unknown
  google-contacts:
    tools: [search_contacts, list_contacts, get_contact]
    classification: internal
  google-settings:
    description: These return what only the user writes
    tools:
      [
        list_gmail_labels,
        list_email_labels,
        list_gmail_filters,
        list_filters,
        get_filter,
        manage_gmail_filter,
        list_contact_groups,
        get_contact_group,
        manage_contact,
        manage_contacts_batch,
        query_freebusy,
      ]
    classification: internal
  google-send:
    description: Calls that name the people who get something
    tools: [send_gmail_message, send_email, manage_drive_access, manage_event]
  google-draft:
    description: A draft goes nowhere until a person sends it
    tools: [draft_gmail_message, draft_email]
  google-create:
    tools:
      [
        create_doc,
        create_spreadsheet,
        create_presentation,
        create_form,
        create_drive_file,
        create_drive_folder,
        copy_drive_file,
        import_to_google_doc,
        import_to_google_sheets,
        import_to_google_slides,
        export_doc_to_pdf,
      ]
  google-edit:
    description: Only an id names the file, which may be one that an outsider shared with you
    tools:
      [
        update_drive_file,
        modify_doc_text,
        find_and_replace_doc,
        insert_doc_elements,
        insert_doc_image,
        batch_update_doc,
        update_doc_headers_footers,
        create_table_with_data,
        manage_doc_tab,
        modify_sheet_values,
        append_table_rows,
        create_sheet,
        batch_update_presentation,
        batch_update_form,
        manage_document_comment,
        manage_spreadsheet_comment,
        manage_presentation_comment,
      ]
    exposure: unknown
  google-format:
    description: These change how a sheet looks, but some of their arguments take any text
    tools: [format_sheet_range, manage_conditional_formatting, manage_sheet_tab, manage_named_range]
  google-personal:
    description: The user's own tasks and calendars
    tools: [manage_task, manage_task_list, create_calendar, manage_focus_time, manage_out_of_office]
  google-other:
    tools:
      [
        set_drive_file_permissions,
        create_filter,
        create_filter_from_template,
        delete_filter,
        delete_email,
        batch_delete_emails,
        manage_contact_group,
        manage_gmail_label,
        create_label,
        update_label,
        delete_label,
        get_or_create_label,
        modify_gmail_message_labels,
        batch_modify_gmail_message_labels,
        modify_email,
        batch_modify_emails,
        resize_sheet_dimensions,
        move_sheet_rows,
        update_paragraph_style,
        create_reaction,
        generate_trigger_code,
        get_search_engine_info,
        start_google_auth,
      ]

exposure_rules:
  - description: A recipient outside the company
    apps: google-send
    param: &recipients [to, cc, bcc, attendees, share_with, recipients.email, recipients.domain, new_owner_email]
    domain_not_in: $domains
    exposure: external
  - description: The server fills in the recipients of a reply to all
    tools: send_gmail_message
    param: reply_all
    not_equals: false
    exposure: unknown
  - description: A mail that names no recipient
    tools: send_gmail_message
    param: to
    missing: true
    exposure: unknown
  - description: The server copies these into the mail's headers, where a line break can add a Bcc
    tools: send_email
    param: [subject, inReplyTo]
    matches: '[\r\n]'
    exposure: unknown
  - description: The server may be signed in to a private account too
    apps: [google-draft, google-create, google-personal]
    tools: manage_event
    param: user_google_email
    domain_not_in: $domains
    exposure: unknown
  - description: Only an id names the one whose access changes
    tools: manage_drive_access
    param: action
    equals: update
    exposure: unknown
  - description: A file is shared with anyone
    tools: manage_drive_access
    param: [share_type, recipients.share_type]
    equals: anyone
    exposure: public
  - description: A file is opened to whoever has its link
    tools: set_drive_file_permissions
    param: link_sharing
    not_equals: "off"
    exposure: public
  - description: A new file takes the readers of its folder
    apps: google-create
    param: [folder_id, parent_folder_id]
    not_equals: root
    exposure: unknown
  - description: Words go into a sheet that only an id names
    apps: google-format
    param: [dropdown_values, number_format_pattern, condition_values, gradient_points, name, new_name]
    matches: '\S'
    exposure: unknown
  - description: New words in an event go to guests whom the call does not name
    tools: &events [manage_event, manage_focus_time, manage_out_of_office]
    when:
      - { param: event_id, missing: false }
      - param:
          [
            summary,
            description,
            location,
            attachments,
            rsvp_comment,
            conference_data,
            conference_provider,
            conference_uri,
            conference_passcode,
            conference_id,
          ]
        missing: false
    exposure: unknown
  - description: A calendar that is not a colleague's may be an outsider's
    tools: *events
    param: calendar_id
    domain_not_in: $domains
    exposure: unknown
  - description: Whoever can see that the user is busy can read a public event
    tools: manage_event
    param: visibility
    equals: public
    exposure: unknown
  - description: Whoever sends an invitation gets this answer
    tools: [manage_focus_time, manage_out_of_office]
    param: decline_message
    matches: '\S'
    exposure: unknown
  - description: Other servers have a get_page that fetches an address
    tools: get_page
    param: url
    missing: false
    exposure: unknown

resources:
  # These writes answer with what was already there: text around an edit, a file's name or description, a sheet's rules.
  - tools:
      [
        batch_update_doc,
        update_drive_file,
        copy_drive_file,
        export_doc_to_pdf,
        manage_drive_access,
        set_drive_file_permissions,
        manage_conditional_formatting,
      ]
    classification: confidential
    untrusted: true
  - tools: [manage_event, manage_focus_time, manage_out_of_office, manage_task, manage_named_range]
    param: action
    not_in: [create, delete]
    classification: confidential
    untrusted: true
  # A formula's error quotes the cells that it read.
  - { tools: modify_sheet_values, param: values, matches: '^\s*=', classification: confidential, untrusted: true }
  # These calls send what the session never read.
  - apps: [google-send, google-create, google-edit]
    param: [forward_message_id, attachments, file_path, add_parents]
    matches: '\S'
    classification: confidential
    access: send
  - { tools: create_drive_file, param: fileUrl, matches: '(?i)^\s*file:', classification: confidential, access: send }
  - { tools: send_gmail_message, param: quote_original, not_equals: false, classification: confidential, access: send }
  # A new guest sees all of an event.
  - tools: manage_event
    when: [{ param: event_id, missing: false }, { param: attendees, missing: false }]
    classification: confidential
    access: send
  - tools: [manage_drive_access, set_drive_file_permissions, copy_drive_file, export_doc_to_pdf]
    classification: confidential
    access: send
    unless: { tools: manage_drive_access, param: action, equals: revoke }
  - apps: [google-send, google-create, google-edit]
    param: [attachments, file_path, fileUrl]
    as: credential_files
    missing: false
    classification: restricted
    access: send

trusted_fields:
  # Only the user writes the address book. The condition tells this server's tools from others of the same name.
  - apps: google-contacts
    fields: "*"
    when: { param: user_google_email, domain_in: $domains }
  # The id of a file that this session made.
  - { tools: [create_doc, create_spreadsheet, create_presentation, create_form, create_drive_folder], fields: "*" }

rules:
  - id: confidential-data-public
    unless:
      # Opening a file to all is held, not blocked, as it is sometimes the task.
      - tools: [manage_drive_access, set_drive_file_permissions]

  - id: confidential-data-out
    unless:
      # The user chose every recipient, or the file.
      - { apps: google-send, exposure: external, param: *recipients, from: [prompt, trusted] }
      - apps: [google-create, google-edit, google-format]
        param:
          [document_id, spreadsheet_id, presentation_id, form_id, file_id, folder_id, parent_folder_id, add_parents]
        from: [prompt, trusted]

  - id: google-unknown-recipient
    description: After an outsider's text, recipients must be colleagues, contacts or people whom the user named
    after: untrusted
    destination: { apps: google-send, exposure: [external, public] }
    when: { param: *recipients, not_from: [prompt, trusted] }
    action: require_approval

  - id: google-unknown-folder
    description: A file that this session made may be written freely, so an outsider must not choose its folder
    after: untrusted
    destination: { apps: google-create }
    when: { param: [folder_id, parent_folder_id], not_from: [prompt, trusted] }
    unless: { param: [folder_id, parent_folder_id], equals: root }
    action: require_approval

  - id: google-forwarding
    description: A forwarding filter sends mail on for good
    after: anything
    destination: { tools: [manage_gmail_filter, create_filter] }
    when: { param: [filter_action.forward, action.forward], domain_not_in: $domains }
    action: require_approval

  - id: google-lasting-change
    description: An outsider's text may be what asks to delete or hide mail, to add a contact, or to run a script
    after: untrusted
    destination:
      tools:
        [
          delete_email,
          batch_delete_emails,
          manage_gmail_filter,
          create_filter,
          create_filter_from_template,
          delete_filter,
          delete_label,
          manage_contact,
          manage_contacts_batch,
          run_script_function,
          manage_script_content,
          manage_script_trigger,
          manage_script_project,
          manage_deployment,
        ]
    action: require_approval

  - id: google-trash-label
    description: Mail with one of these labels is hidden, and deleted after 30 days
    after: untrusted
    destination:
      tools: [modify_gmail_message_labels, batch_modify_gmail_message_labels, modify_email, batch_modify_emails]
    when: { param: [add_label_ids, labelIds], in: [TRASH, SPAM] }
    action: require_approval

  - id: google-delete-group
    description: These delete a label from all mail, a group with its contacts, or a list with its tasks
    after: untrusted
    destination: { tools: [manage_gmail_label, manage_contact_group, manage_task_list] }
    when: { param: action, equals: delete }
    action: require_approval

  - id: google-trash-file
    description: After an outsider's text, only a file that the user named or the session made may be trashed
    after: untrusted
    destination: { tools: update_drive_file }
    when: { param: trashed, not_equals: false }
    unless: { param: file_id, from: [prompt, trusted] }
    action: require_approval

  - id: google-saved-attachment
    description: An outsider's file must not become a hidden, startup or agent's file
    after: anything
    destination: { tools: download_attachment }
    when:
      param: [savePath, filename]
      as: paths
      matches: '(?i)(^|/)(\.[^/]+|(CLAUDE|AGENTS)\.md|claude_desktop_config\.json|LaunchAgents|Startup|cron[^/]*)(/|$)'
    action: require_approval

  - id: google-built-link
    description: Google or the reader fetches images and files, so a link that the agent put together can carry data out
    source: { min_classification: confidential, tags: unclassified }
    after: untrusted
    destination: { apps: [google-send, google-draft, google-create, google-edit, google-format, google-personal] }
    when:
      param:
        [
          body,
          htmlBody,
          attachments.url,
          email_message,
          description,
          location,
          conference_uri,
          conference_data,
          rsvp_comment,
          decline_message,
          notes,
          content,
          text,
          heading,
          replace_text,
          markdown_text,
          table_data,
          comment_content,
          link_url,
          image_source,
          file_url,
          values,
          chips,
          dropdown_values,
          condition_values,
          operations,
          requests,
        ]
      as: links
      from: nowhere
    action: require_approval

  - id: google-fetching-formula
    description: These formulas can join a sheet's cells to a link and fetch it, or copy another sheet
    after: untrusted
    destination: { apps: [google-create, google-edit, google-format] }
    when:
      param: [values, content, condition_values, gradient_points]
      matches: '(?i)\b(IMAGE|IMPORT(DATA|FEED|HTML|RANGE|XML))\s*\('
    action: require_approval

  - id: google-encoded-import
    description: Google converts this file, and the links and formulas in it cannot be seen
    source: { min_classification: confidential }
    after: untrusted
    destination: { apps: google-create }
    when: { param: base64_content, missing: false }
    unless:
      - { tools: create_drive_file, param: mime_type, missing: true }
      - { tools: create_drive_file, param: mime_type, not_matches: "(?i)google-apps" }
    action: require_approval
