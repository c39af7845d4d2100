import { KEY_SCOPES, type KeyScope } from "@headgate/schemas";

export type KeyAccess = "any key" | "agent" | "harness" | "vouch" | "oversee" | "vote" | "console" | "write" | "admin";

type Rule = {
  readonly scopes: readonly KeyScope[];
  readonly needs: string;
  /** Whether any key will do once SHIELD_REGISTRY_WRITE_SCOPE is off or warn. */
  readonly isGated: boolean;
};

export const KEY_ACCESS: Readonly<Record<KeyAccess, Rule>> = {
  "any key": { scopes: KEY_SCOPES, needs: "a key of any scope", isGated: false },
  agent: { scopes: ["runtime", "harness", "admin"], needs: "a runtime, harness or admin key", isGated: false },
  harness: { scopes: ["harness", "admin"], needs: "a harness or admin key", isGated: true },
  vouch: { scopes: ["harness", "admin"], needs: "a harness or admin key", isGated: false },
  oversee: { scopes: ["approver", "harness", "admin"], needs: "an approver, harness or admin key", isGated: true },
  vote: { scopes: ["approver", "admin"], needs: "an approver or admin key", isGated: true },
  console: { scopes: ["approver", "admin"], needs: "an approver or admin key", isGated: false },
  write: { scopes: ["admin"], needs: "an admin key", isGated: true },
  admin: { scopes: ["admin"], needs: "an admin key", isGated: false },
};
