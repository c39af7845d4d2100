/** Where each thing is in the console. Notifications link to `request`, so it must not move. */

export type DecisionFilter = Partial<
  Record<
    "kind" | "action" | "agent" | "tool" | "rule_id" | "session_id" | "request_id" | "severity" | "since" | "until",
    string
  >
>;

export const places = {
  overview: "/",
  decisions: (filter: DecisionFilter = {}) => `/decisions?${new URLSearchParams(filter)}`,
  /** In the query, since an id may hold anything, and a router decodes a path more than once. */
  session: (id: string) => `/decisions/session?${new URLSearchParams({ id })}`,
  approvals: "/approvals",
  request: (id: string) => `/approvals/${encodeURIComponent(id)}`,
  policy: "/policy",
  mandates: "/mandates",
  mandate: (id: string) => `/mandates/${encodeURIComponent(id)}`,
  settings: (part: "agents" | "keys" | "upstreams" | "sinks" | "sign-in") => `/settings/${part}`,
} as const;
