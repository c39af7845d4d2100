import { expect } from "vitest";
import { AGENT, flowResult } from "../../support/client.ts";
import { mailOut, policy, readCustomer } from "../../support/story.ts";
import { APPROVALS, AUDIT } from "./http.ts";

/** The story's policy, with changes to the rule that holds mail. */
export function holding(changes: object) {
  return { ...policy, rules: [...policy.rules.slice(0, -1), { ...policy.rules.at(-1), ...changes }] };
}

export const requestIdOf = (answer) => flowResult(answer).details.request_id;

/** Reads a customer's record, makes the call, and gives the id of the request that holds it. */
export async function hold(client, session = "s", call = mailOut, more = {}) {
  await client.check(session, readCustomer, more);
  const answer = await client.check(session, call, more);
  expect(answer.action).toBe("pending_confirmation");
  return requestIdOf(answer);
}

export const approve = (client, id, approver = "dana") => client.ok("POST", `${APPROVALS}/${id}/approve`, { approver });
/** A client with an approver key of that name. For a quorum above one, it must be issued before the request opens. */
export const newApprover = async (admin, name: string) => admin.as((await admin.issueKey("approver", { name })).key);
export const deny = (client, id, reason?) => client.ok("POST", `${APPROVALS}/${id}/deny`, { approver: "omar", reason });

export async function granted({ admin, runtime }) {
  const id = await hold(runtime);
  return { id, grant: (await approve(admin, id)).approval_grant };
}

/** The action and the flow's message on one line. */
export async function verdict(answering) {
  const answer = await answering;
  return `${answer.action}: ${flowResult(answer).message}`;
}

export const lastAudit = async (admin) => (await admin.ok("GET", `${AUDIT}?limit=1`)).entries[0];

/** A mail as text, for arguments that JSON.stringify cannot write. */
export function mailBody(paramsJson: string, more = {}) {
  const rest = JSON.stringify({ agent_key: AGENT, session_id: "s", tool_name: mailOut.tool_name, ...more });
  return `{"tool_params": ${paramsJson}, ${rest.slice(1)}`;
}

/** Resolves once the server has that many long polls that have found their requests pending. */
export function untilWaiting(client, count: number) {
  const waits = async () => Number(/^headgate_waits (\d+)$/m.exec((await client.send("GET", "/metrics")).text)[1]);
  return expect.poll(waits, { interval: 10, timeout: 20_000 }).toBe(count);
}
