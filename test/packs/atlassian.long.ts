import { testPack } from "./pack-test.ts";

/** The server lists the tools of a product only if it has an address for it, but does not call it. */
const NOWHERE = "http://127.0.0.1:0";

testPack(
  "atlassian",
  [
    {
      pypi: ["mcp-atlassian==0.23.1"],
      program: "mcp-atlassian",
      env: {
        TOOLSETS: "all",
        JIRA_URL: NOWHERE,
        JIRA_PERSONAL_TOKEN: "dummy",
        CONFLUENCE_URL: NOWHERE,
        CONFLUENCE_PERSONAL_TOKEN: "dummy",
      },
    },
  ],
  {
    needNoRule: {
      // A read is labelled whatever it asks for.
      "jira_get_* jira_search* jira_batch_get_changelogs": `issue_key issue_keys issue_ids_or_keys project_key jql
        query keyword fields expand include properties limit start_at page_token max_results projects_filter
        comment_limit update_history use_display_names user_identifier refresh current_project_ids field_id
        context_id issue_type issue_type_id contains return_limit values_only board_id board_name board_type
        sprint_id state name_filter include_archived service_desk_id queue_id request_type_id form_id
        include_status_changes include_status_summary metrics working_hours_only include_raw_dates application_type
        data_type max_epics max_issues`,
      "confluence_get_* confluence_search* confluence_download_* confluence_list_* confluence_check_*": `page_id
        content_id parent_id attachment_id template_id space_key space_id title query spaces_filter group_name
        expand limit start cursor version from_version to_version filename media_type include_metadata
        include_content include_folders include_title convert_to_markdown user_identifier operation subject_type`,
      // These go to the readers of the issue or the project, which other arguments name.
      "jira_create_issue jira_batch_create_issues jira_update_issue jira_assign_issue jira_transition_issue":
        "summary issue_type assignee components validate_only return_fields transition_id",
      "jira_add_worklog jira_create_*issue_link jira_update_proforma_form_answers":
        "time_spent started original_estimate remaining_estimate link_type title summary relationship form_id",
      // A role or a group may hold customers, so these keep nothing inside.
      "jira_*_comment jira_create_issue_link": "comment_id visibility comment_visibility",
      // Only those who work in Jira see boards and their plans.
      "jira_*_sprint jira_*_version jira_move_issues_to_backlog":
        "board_id sprint_id version_id issue_keys name state start_date end_date release_date archived released",
      "jira_*_watcher jira_remove_issue_link": "issue_key username account_id link_id",
      // With public spaces, these are judged whatever their arguments. A label is one word, and counts as inside.
      "confluence_*_comment confluence_add_label confluence_upload_*": `page_id name
        text_selection text_selection_match_count text_selection_match_index content_base64 filename minor_edit`,
      "confluence_create_page* confluence_update_page* confluence_move_page confluence_copy_page": `page_id
        source_page_id template_id title new_title heading_text version_comment is_minor_edit content_format
        enable_heading_anchors include_content emoji page_width table_layout subtype position copy_attachments`,
      // A new page goes to the space that its call must name.
      "confluence_create_page*": "parent_id",
      // These tools are judged whatever their arguments.
      jira_create_customer_request: `service_desk_id request_type_id request_field_values raise_on_behalf_of
        request_participants strict_on_behalf`,
      "*_delete_* confluence_set_page_restrictions":
        "issue_key page_id attachment_id read_users read_groups edit_users edit_groups",
    },
  },
);
