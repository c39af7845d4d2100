/** The URLs of the console's pages. Notifications link to `request`, so that URL must not change. */

import type { Filter } from "../decisions/filter.ts";

export const urls = {
  overview: "/",
  decisions: (filter: Filter = {}) => `/decisions?${new URLSearchParams(filter)}`,
  /** The id is in the query, because it may contain any character and the router decodes a path more than once. */
  session: (id: string) => `/decisions/session?${new URLSearchParams({ id })}`,
  approvals: "/approvals",
  request: (id: string) => `/approvals/${encodeURIComponent(id)}`,
  policy: "/policy",
  mandates: "/mandates",
  mandate: (id: string) => `/mandates/${encodeURIComponent(id)}`,
  settings: (part: "agents" | "keys" | "upstreams" | "sinks" | "sign-in") => `/settings/${part}`,
} as const;
