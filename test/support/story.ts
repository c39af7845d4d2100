/** One company's policy, and the calls that most tests tell their stories with. */

export const policy = {
  apps: {
    drive: { tools: ["drive_*"], classification: "confidential" },
    crm: { tools: ["crm_*"], classification: "confidential", source_tools: ["crm_get*"] },
    github: { tools: ["github_*"] },
    mail: { tools: ["mail_*"] },
  },
  exposure_rules: [
    { tools: ["github_create_repo"], param: "private", equals: false, exposure: "public" },
    { apps: ["mail"], param: "*", domain_not_in: ["acme.example"], exposure: "external" },
  ],
  rules: [
    { id: "never-publish", source: { min_classification: "confidential" }, destination: { exposure: ["public"] } },
    { id: "regulated", source: { tags: ["SSN", "credit_card"] }, destination: { exposure: ["external", "public"] } },
    { id: "customers", source: { apps: ["crm"] }, destination: { exposure: ["external"] }, action: "require_approval" },
  ],
};

export const readContract = { tool_name: "drive_read_file", tool_params: { file_id: "contract.pdf" } };
export const readCustomer = { tool_name: "crm_get_account", tool_params: { id: "globex" } };
export const publish = { tool_name: "github_create_repo", tool_params: { name: "notes", private: false } };
export const mailOut = { tool_name: "mail_send", tool_params: { to: "legal@globex.example", body: "Summary" } };
export const mailIn = { tool_name: "mail_send", tool_params: { to: "finance@acme.example", body: "Summary" } };
export const textWithSsn = "SSN: 219-44-7301";
