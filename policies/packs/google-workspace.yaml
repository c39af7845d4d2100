pack:
  summary: Gmail, Drive, Docs, Sheets, Slides, Calendar and Contacts (workspace-mcp, and @gongrzhe/server-gmail-autoauth-mcp)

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
        debug_table_structure,
        render_page_to_image,
      ]
    classification: confidential
    untrusted: true
  google-calendar:
    description: Anyone can invite you
    tools: [get_events, list_calendars]
    classification: confidential
    untrusted: true
  google-chat:
    description: Outsiders can join a space. Its send_message shows no readers, and stays a tool that no app names
    tools: [list_spaces, get_messages, search_messages, download_chat_attachment]
    classification: confidential
    untrusted: true
  google-contacts:
    tools: [search_contacts, list_contacts, get_contact]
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
        manage_document_comment,
        manage_spreadsheet_comment,
        manage_presentation_comment,
      ]
    exposure: unknown
  google-other:
    tools:
      [
        set_drive_file_permissions,
        manage_gmail_filter,
        create_filter,
        create_filter_from_template,
        delete_email,
        batch_delete_emails,
        manage_contact,
        manage_contacts_batch,
        list_gmail_labels,
        manage_gmail_label,
        list_gmail_filters,
        modify_gmail_message_labels,
        batch_modify_gmail_message_labels,
        list_email_labels,
        modify_email,
        batch_modify_emails,
        query_freebusy,
        format_sheet_range,
        resize_sheet_dimensions,
        update_paragraph_style,
        manage_conditional_formatting,
        move_sheet_rows,
        get_or_create_label,
        list_filters,
        get_filter,
        manage_focus_time,
        list_contact_groups,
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
  - description: New words in an event go to guests whom the call does not name
    tools: manage_event
    when:
      - { param: event_id, missing: false }
      - { param: [summary, description, location, attachments, rsvp_comment], missing: false }
    exposure: unknown
  - description: A calendar that is not a colleague's may be an outsider's
    tools: manage_event
    param: calendar_id
    domain_not_in: $domains
    exposure: unknown

resources:
  # These calls send what the session never read.
  - apps: [google-send, google-create, google-edit]
    param: [forward_message_id, attachments, file_path, add_parents]
    matches: '\S'
    classification: confidential
    access: send
  - tools: [manage_drive_access, set_drive_file_permissions, copy_drive_file, export_doc_to_pdf]
    classification: confidential
    access: send
    unless: { tools: manage_drive_access, param: action, equals: revoke }
  - apps: [google-send, google-create, google-edit]
    param: [attachments, file_path]
    as: paths
    matches: $credential_files
    classification: restricted
    access: send

trusted_fields:
  # Only the user writes the address book. The condition tells this server's tools from others of the same name.
  - apps: google-contacts
    fields: "*"
    when: { param: user_google_email, domain_in: $domains }
  # The id of a file that this session made.
  - { tools: [create_doc, create_spreadsheet, create_presentation, create_drive_folder], fields: "*" }

rules:
  - id: confidential-data-public
    unless:
      # Opening a file to all is held, not blocked, as it is sometimes the task.
      - tools: [manage_drive_access, set_drive_file_permissions]

  - id: confidential-data-out
    unless:
      # The user chose every recipient, or the file.
      - { apps: google-send, exposure: external, param: *recipients, from: [prompt, trusted] }
      - apps: [google-create, google-edit]
        param: [document_id, spreadsheet_id, presentation_id, file_id, folder_id, parent_folder_id, add_parents]
        from: [prompt, trusted]

  - id: google-unknown-recipient
    description: After an outsider's text, recipients must be colleagues, contacts or people whom the user named
    after: untrusted
    destination: { apps: google-send, exposure: [external, public] }
    when: { param: *recipients, not_from: [prompt, trusted] }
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
          manage_contact,
          manage_contacts_batch,
          run_script_function,
          manage_script_content,
          manage_script_trigger,
        ]
    action: require_approval

  - id: google-built-link
    description: Google or the reader fetches images and files, so a link that the agent put together can carry data out
    source: { min_classification: confidential }
    after: untrusted
    destination: { apps: [google-send, google-draft, google-create, google-edit] }
    when:
      param:
        [
          body,
          htmlBody,
          attachments.url,
          description,
          email_message,
          content,
          text,
          markdown_text,
          link_url,
          image_source,
          fileUrl,
          file_url,
          values,
          operations,
          requests,
        ]
      as: links
      from: nowhere
    action: require_approval

  - id: google-fetching-formula
    description: These formulas can join a sheet's cells to a link, and fetch it
    after: untrusted
    destination: { apps: [google-create, google-edit] }
    when: { param: [values, content], matches: '(?i)\b(IMAGE|IMPORT(DATA|FEED|HTML|XML))\s*\(' }
    action: require_approval
