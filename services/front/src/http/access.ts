/** The vocabulary in which a route says who may use it, and what authentication leaves on a request. */
import { KEY_SCOPES, type KeyScope, type NewKey, type RunProof } from "@headgate/schemas";
import type { Sender } from "../stream/stream.ts";
import type { Ticket } from "./credentials/sign-ins.ts";
import type { AgentToken } from "./credentials/signed-tokens.ts";

/** The kinds of access that an API key's scope gives. */
type KeyAccess = "any key" | "agent" | "harness" | "vouch" | "oversee" | "vote" | "console" | "write" | "admin";

/** Who may use a route. `token` is an agent token in place of a key. `anonymous` is for a proof that is in the body. */
export type Access = KeyAccess | "public" | "anonymous" | "token" | "operator";

declare module "fastify" {
  interface FastifyContextConfig {
    /** A route that names no access is for admins, so forgetting it opens nothing. */
    access?: Access;
    /**
     * How fresh the control state must be. `required`, the default, waits until it has caught up with the log. `try`
     * waits too, but the route has its own answer for an outage. `decider` does not wait, since the decider checks the
     * key itself.
     */
    freshness?: "required" | "try" | "decider";
    /** What the route accepts in place of a key: a run token, or an agent token. */
    alsoTakes?: readonly ("run" | "token")[];
    /** Whose sign-in the route accepts in place of a key. By default an admin's, and at the gateway nobody's. */
    takesSignIn?: "anybody's" | "nobody's";
    isGateway?: boolean;
    /** The action under which the audit records a refusal, with the key as its target. By default, the route. */
    refusedAction?: string;
  }
  interface FastifyRequest {
    /** The tenant, key and trace under which the request's events are logged. A public route has none. */
    sender: Sender;
    /** The tenant's key that was shown, or the key behind a sign-in. */
    apiKey: NewKey | null;
    /** Set if an agent token was shown in place of a key. */
    agentToken: AgentToken | null;
    /** Set if a run token was shown in place of a key. The decider has yet to check it. */
    runProof: RunProof | null;
    /** Set if a browser's sign-in was shown in place of a key. */
    ticket: Ticket | null;
    /** Whether the control state caught up with the log for this request. */
    isCaughtUp: boolean;
  }
}

type Rule = {
  readonly scopes: readonly KeyScope[];
  /** The same in words, for refusals and the OpenAPI document. */
  readonly needs: string;
  /** Whether any key will do once SHIELD_REGISTRY_WRITE_SCOPE is off or warn. */
  readonly isGated: boolean;
};

/** The scopes of key that each kind of access needs. */
export const KEY_ACCESS: Readonly<Record<KeyAccess, Rule>> = {
  "any key": { scopes: KEY_SCOPES, needs: "a key of any scope", isGated: false },
  /** Checks calls and reports outputs. */
  agent: { scopes: ["runtime", "harness", "admin"], needs: "a runtime, harness or admin key", isGated: false },
  /** Issues mandates and starts runs. */
  harness: { scopes: ["harness", "admin"], needs: "a harness or admin key", isGated: true },
  /** Reports a user's prompt, which makes the values in it trusted. */
  vouch: { scopes: ["harness", "admin"], needs: "a harness or admin key", isGated: false },
  /** Reads mandates, runs and receipts. */
  oversee: { scopes: ["approver", "harness", "admin"], needs: "an approver, harness or admin key", isGated: true },
  vote: { scopes: ["approver", "admin"], needs: "an approver or admin key", isGated: true },
  /** Signs in to the console. */
  console: { scopes: ["approver", "admin"], needs: "an approver or admin key", isGated: false },
  /** Changes agents and policies. */
  write: { scopes: ["admin"], needs: "an admin key", isGated: true },
  admin: { scopes: ["admin"], needs: "an admin key", isGated: false },
};
