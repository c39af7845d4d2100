/**
 * The ids of sessions and principals. Each is built once, and joined so that it is one flat string: a Map must flatten,
 * hash and compare a new one, which was a tenth of a replay's work. What is remembered here changes no result.
 */

/** Of each. They are emptied when full. */
export const KNOWN_MAX = 16_384;

const sessions = new Map<string, string>();
const principalsByAgent = new Map<string, Map<string | null, string>>();
let principalCount = 0;

/** Sessions that come from a credential. The front refuses a caller's own session id that starts so. */
export const OWN_SESSION_PREFIX = "headgate:";

export function sessionOfKey(keyId: string): string {
  return `${OWN_SESSION_PREFIX}${keyId}`;
}

export function sessionOfMandate(id: string): string {
  return `${OWN_SESSION_PREFIX}mandate:${id}`;
}

export function sessionHolder(session: string): string {
  const known = sessions.get(session);
  if (known) return known;
  if (sessions.size >= KNOWN_MAX) sessions.clear();
  const id = ["session", session].join("/");
  sessions.set(session, id);
  return id;
}

/** With no user, the principal is the agent alone. */
export function principalHolder(agent: string, user: string | null): string {
  const known = principalsByAgent.get(agent)?.get(user);
  if (known) return known;
  if (++principalCount > KNOWN_MAX) {
    principalsByAgent.clear();
    principalCount = 1;
  }
  const id = ["principal", JSON.stringify(user === null ? [agent] : [agent, user])].join("/");
  principalsByAgent.set(agent, (principalsByAgent.get(agent) ?? new Map<string | null, string>()).set(user, id));
  return id;
}
