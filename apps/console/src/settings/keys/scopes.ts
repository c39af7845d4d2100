/** The scopes that an API key can have, with their labels and descriptions. */

export const KEYS = "/v1/tenant/me/keys";

export const SCOPES = { runtime: "Runtime", harness: "Harness", approver: "Approver", admin: "Admin" } as const;

export type Scope = keyof typeof SCOPES;

export const SCOPE_HINTS: Record<Scope, string> = {
  runtime: "For an agent. It has calls judged and records their outputs.",
  harness: "For the program that runs agents. It also records prompts, and mints agent tokens and runs.",
  approver: "For one person. It sees requests and votes on them under its name.",
  admin: "It may do everything. Never give one to an agent.",
};
