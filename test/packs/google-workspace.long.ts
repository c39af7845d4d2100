import { fileURLToPath } from "node:url";
import { testPack } from "./pack-test.ts";

// Neither server calls Google before a tool is called.
testPack(
  "google-workspace",
  [
    {
      pypi: ["workspace-mcp==2.2.1"],
      program: "workspace-mcp",
      args: ["--single-user"],
      env: { GOOGLE_OAUTH_CLIENT_ID: "dummy", GOOGLE_OAUTH_CLIENT_SECRET: "dummy", WORKSPACE_MCP_HOST: "127.0.0.1" },
    },
    {
      npm: ["@gongrzhe/server-gmail-autoauth-mcp@1.1.11"],
      program: "gmail-mcp",
      env: { GMAIL_OAUTH_PATH: fileURLToPath(new URL("google-client.json", import.meta.url)) },
    },
  ],
  {
    unlisted: { get_page: "url" },
    needNoRule: {
      // The account matters only where a call makes something in it.
      "*": "user_google_email",
      // A read is labelled whatever it asks for.
      "get_* list_* search_* manage_focus_time manage_out_of_office":
        "query page_size page_token max_results time_min time_max",
      "*gmail_message* get_gmail_* list_gmail_labels": `message_id message_ids thread_id thread_ids body_format
        format full include_headers include_links include_analysis attachment_id attachment_index return_base64
        prefix compact include_system`,
      "read_email search_emails download_attachment get_filter": "messageId attachmentId maxResults filterId",
      "get_drive_* list_drive_items search_drive_files search_docs list_docs_in_folder list_spreadsheets": `file_id
        folder_id drive_id corpora file_type detailed order_by export_format resource_type
        include_items_from_all_drives include_trashed include_organizers`,
      check_drive_file_public_access: "file_name drive_id",
      "get_doc_* inspect_doc_structure debug_table_structure list_*_comments": `document_id tab_id table_index
        detailed preview_chars preserve_context suggestions_view_mode comment_mode include_comments include_resolved
        include_colors max_comments`,
      "read_sheet_values get_spreadsheet_info list_sheet_tables list_spreadsheet_comments":
        "spreadsheet_id range_name include_hyperlinks include_notes include_formulas include_smart_chips",
      "get_presentation get_page render_page_to_image list_presentation_comments":
        "presentation_id page_object_id size raw include_speaker_notes include_geometry include_styles",
      "get_form* list_form_responses": "form_id response_id",
      "get_events query_freebusy": `calendar_id calendar_ids event_id time_min time_max detailed include_attachments
        single_events group_expansion_max calendar_expansion_max`,
      "list_spaces get_messages search_messages download_chat_attachment":
        "space_id space_type order_by message_filter time_filter max_spaces message_id attachment_index",
      "list_tasks get_task*": `task_list_id task_id show_completed show_deleted show_hidden show_assigned
        completed_min completed_max due_min due_max updated_min`,
      "list_contacts get_contact*": "contact_id group_id max_members sort_order sync_token request_sync_token",
      "get_script_* list_script_deployments": "action script_id file_name version_number metrics_granularity",
      // These go to the recipients, which other arguments name. A draft goes nowhere.
      "send_gmail_message draft_gmail_message": `subject from_name from_email in_reply_to references direction
        include_signature include_forwarded_attachments`,
      "send_email draft_email": "mimeType threadId",
      "draft_*": "to cc bcc subject inReplyTo forward_message_id quote_original reply_all",
      "manage_drive_access set_drive_file_permissions": `file_id role permission_id send_notification
        expiration_time allow_file_discovery move_to_new_owners_root writers_can_share
        copy_requires_writer_permission`,
      "manage_event manage_focus_time manage_out_of_office": `start_time end_time timezone start_timezone
        end_timezone recurrence this_and_following add_google_meet reminders use_default_reminders transparency
        color_id guests_can_modify guests_can_invite_others guests_can_see_other_guests response send_updates
        auto_decline_mode chat_status`,
      // These stay in the user's account.
      "*_label":
        "name id label_id label_list_visibility message_list_visibility background_color text_color clear_color",
      "*modify_gmail_message_labels *modify_email* *delete_email*":
        "messageId messageIds remove_label_ids batchSize verify",
      "manage_gmail_filter create_filter* delete_filter": "criteria filter_id dry_run max_messages template parameters",
      "manage_task manage_task_list create_calendar":
        "task_list_id task_id title status due parent previous destination_task_list summary timezone",
      "manage_contact*": `action contact_id contact_ids contacts updates field given_name family_name phones emails
        organizations nicknames urls user_defined relations notes address birthday phones_mode emails_mode
        organizations_mode nicknames_mode urls_mode user_defined_mode relations_mode phone email organization
        job_title group_id name delete_contacts add_contact_ids remove_contact_ids`,
      // These go to the readers of the file or the folder, which other arguments name.
      "create_doc create_spreadsheet create_presentation create_form create_drive_* import_to_google_*":
        "title document_title sheet_names file_name folder_name source_format content_mime_type base64_sha256",
      "copy_drive_file export_doc_to_pdf update_drive_file": `name new_name pdf_filename copy_comments mime_type
        remove_parents starred writers_can_share copy_requires_writer_permission properties source_format mode`,
      modify_doc_text: `start_index end_index heading_level tab_id segment_id end_of_segment bold italic underline
        strikethrough font_size font_family font_weight text_color background_color clear_link baseline_offset
        small_caps`,
      "find_and_replace_doc insert_doc_* update_doc_headers_footers create_table_with_data manage_doc_tab": `action
        tab_id parent_tab_id title index find_text match_case element_type rows columns list_type width height
        section_type header_footer_type bold_headers header_rows replace_existing`,
      "manage_*_comment": "action comment_id cell",
      "modify_sheet_values append_table_rows create_sheet": `range_name value_input_option clear_values chip_type
        table_id sheet_name source_sheet_name insert_sheet_index`,
      // These take numbers, fixed words, or the name of something that exists.
      "format_sheet_range manage_conditional_formatting manage_sheet_tab manage_named_range": `action sheet_name
        range_name new_range named_range_id background_color text_color number_format_type wrap_strategy
        horizontal_alignment vertical_alignment bold italic font_size merge_cells merge_type borders border_style
        border_color dropdown_strict clear_dropdown condition_type rule_index new_index tab_color show_gridlines`,
      "resize_sheet_dimensions move_sheet_rows": `spreadsheet_id sheet_name column_sizes row_sizes
        auto_resize_columns auto_resize_rows frozen_row_count frozen_column_count hide_columns unhide_columns
        hide_rows unhide_rows insert_rows insert_rows_at insert_columns insert_columns_at delete_rows
        delete_row_range delete_columns source_sheet start_row end_row destination_sheet`,
      update_paragraph_style: `document_id start_index end_index heading_level alignment line_spacing
        indent_first_line indent_start indent_end space_above space_below named_style_type tab_id segment_id
        direction keep_lines_together keep_with_next avoid_widow_and_orphan page_break_before spacing_mode
        shading_color border_edges border_color border_width border_padding border_dash list_type list_nesting_level
        bullet_preset`,
      create_reaction: "message_id emoji_unicode",
      // These answer with a link or a snippet, and write nothing.
      "start_google_auth generate_trigger_code": "service_name trigger_type function_name schedule",
      // The destination of these tools is unknown, whatever their arguments.
      "send_message set_publish_settings":
        "space_id message_text thread_key thread_name message_name form_id is_published is_accepting_responses",
      search_custom:
        "q num start safe search_type site_search site_search_filter date_restrict file_type language country sites",
      "run_script_function manage_script_* manage_deployment": `action script_id files merge function_name
        parameters dev_mode deployment_id description version_description version_number title parent_id trigger_id
        handler_function`,
    },
  },
);
