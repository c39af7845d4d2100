/** Fingerprints are keyed by scope. Items' are the same in all of a tenant's sessions, and no session has this id. */
export const STORE_SCOPE = "";

/** Nothing is kept for a call with no session, so any scope but the stores' will do. */
export function termScope(session: string | null): string {
  return session ?? " ";
}
