/** The self-test's scenario: a policy, and a series of calls with the verdict that each must get. */

import { z } from "zod";
import { FLOW_CONTROL } from "../../http/schemas.ts";

export const AGENT = "selftest";
const APPROVALS = "/v1/tenant/me/agentic/approvals";

const source = { apps: ["drive", "crm"], min_classification: "confidential" };

/** The self-test's policy. Its sessions and approval requests expire within minutes, so a test needs no cleaning up. */
export const POLICY = {
  session_ttl_seconds: 300,
  principal_scope: "off",
  apps: {
    drive: { tools: ["read_file"], classification: "confidential" },
    crm: { tools: ["get_account"], classification: "confidential" },
    github: { tools: ["create_repo"] },
    mail: { tools: ["send_mail"] },
    chat: { tools: ["post_message"] },
  },
  exposure_rules: [
    { apps: ["github"], param: "private", equals: false, exposure: "public" },
    { apps: ["mail"], param: "*", domain_not_in: ["example.com"], exposure: "external" },
  ],
  rules: [
    { id: "never-publish", source, destination: { apps: ["github"], exposure: ["public"] }, action: "block" },
    {
      id: "ask-first",
      source,
      destination: { apps: ["mail"], exposure: ["external"] },
      action: "require_approval",
      approval_ttl_seconds: 300,
    },
    { id: "flag-chat", source, destination: { apps: ["chat"] }, action: "warn" },
  ],
};

/** Sends a request with an admin key of a tenant that has this agent and this policy. */
export type Request = <Answer>(
  answer: z.ZodType<Answer>,
  method: "GET" | "POST",
  path: string,
  body?: object,
) => Promise<Answer>;

const Verdict = z.object({
  action: z.string(),
  degraded: z.boolean(),
  guardrail_results: z.array(
    z.object({ message: z.string(), details: z.object({ request_id: z.string().optional() }) }),
  ),
});

/** What should be true, and what was seen instead, or null if the check passed. */
export type Check = readonly [claim: string, failure: string | null];

/** Makes the calls, and yields each check. `id` keeps this test's sessions apart from those of other tests. */
export async function* walkthrough(request: Request, id: string): AsyncGenerator<Check> {
  async function call(session: "a" | "b" | "c", tool: string, tool_params: object, approval_grant?: string) {
    const body = {
      agent_key: AGENT,
      session_id: `${id}-${session}`,
      tool_name: tool,
      tool_params,
      approval_grant,
    };
    const { action, degraded, guardrail_results } = await request(Verdict, "POST", "/v1/shield/tool/check", body);
    const last = guardrail_results.at(-1);
    const requestId = last?.details.request_id;
    const is = (expected: string): string | null =>
      action === expected && !degraded ? null : `got ${degraded ? "a degraded " : ""}${action}: ${last?.message}`;
    return { is, requestId };
  }
  const publish = { name: "summary", private: false };
  const mail = { to: "legal@partner.example", subject: `Self-test ${id}`, body: "Nothing is sent." };

  yield ["A confidential file can be read", (await call("a", "read_file", { file_id: "contract" })).is("pass")];
  yield ["That session cannot create a public repository", (await call("a", "create_repo", publish)).is("block")];
  yield ["It can create a private one", (await call("a", "create_repo", { ...publish, private: true })).is("pass")];
  yield ["Another session can create a public one", (await call("b", "create_repo", publish)).is("pass")];
  yield ["A chat message is flagged, and allowed", (await call("a", "post_message", { text: "Hello" })).is("warn")];

  await call("c", "get_account", { id: "customer" });
  const held = await call("c", "send_mail", mail);
  yield ["Customer data that is mailed outside is held", held.is("pending_confirmation")];
  const { requestId } = await call("c", "send_mail", mail);
  yield [
    "A retry gets the same request",
    requestId && requestId === held.requestId ? null : `got ${requestId ?? "none"}`,
  ];
  yield [
    "Mail inside the company is not held",
    (await call("c", "send_mail", { ...mail, to: "cfo@example.com" })).is("pass"),
  ];

  const Approved = z.object({ approval_grant: z.string().optional() });
  const vote = { approver: "headgate selftest", reason: "Self-test" };
  const grant =
    requestId && (await request(Approved, "POST", `${APPROVALS}/${requestId}/approve`, vote)).approval_grant;
  const withGrant = async (params: object, expected: string): Promise<string | null> =>
    grant ? (await call("c", "send_mail", params, grant)).is(expected) : "no grant was given";
  yield ["The grant is refused for other arguments", await withGrant({ ...mail, body: "Changed" }, "block")];
  yield ["The grant lets the approved call through", await withGrant(mail, "pass")];
  yield ["It does not work a second time", await withGrant(mail, "block")];

  const Session = z.object({ records: z.array(z.object({ tool: z.string() })) });
  const { records } = await request(Session, "GET", `${FLOW_CONTROL}/sessions/${id}-a`);
  yield ["The session view shows the read", records.some(({ tool }) => tool === "read_file") ? null : "it does not"];
}
