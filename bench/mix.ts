/** What every contender is asked: reads, sends and blocks, under the policy of Shield's walkthrough. */
import { AGENT, RUNTIME_KEY } from "../test/support/client.ts";
import { type Exchange, post, type Script } from "./load.ts";

export const SESSIONS = 10_000;
const OUTPUT_BYTES_HELD = 40_000_000;

/** walkthrough.rego says the same. */
export const policy = {
  apps: {
    drive: { tools: ["drive_*"], classification: "confidential" },
    crm: { tools: ["crm_*"], classification: "confidential", source_tools: ["crm_get*", "crm_query*"] },
    github: { tools: ["github_*"], classification: "internal" },
    mail: { tools: ["mail_*"] },
  },
  exposure_rules: [
    { tools: ["github_create_repo"], param: "private", equals: false, exposure: "public" },
    { tools: ["github_create_repo"], param: "private", missing: true, exposure: "public" },
    { apps: ["mail"], param: "*", domain_not_in: ["acme.example"], exposure: "external" },
  ],
  rules: [
    { id: "never-publish", source: { min_classification: "confidential" }, destination: { exposure: ["public"] } },
    { id: "customers", source: { apps: ["crm"] }, destination: { exposure: ["external"] }, action: "require_approval" },
  ],
};

const mail = (to: string) => ({ to, subject: "Renewal", body: "The summary is attached." });

/** The first two calls of each story are its reads. */
const GUARDED = [
  (n: number) => ["drive_read_file", { file_id: `contract-${n}.pdf` }, "pass"],
  (n: number) => ["crm_get_account", { id: `account-${n}` }, "pass"],
  (n: number) => ["mail_send", mail(`colleague-${n}@acme.example`), "pass"],
  (n: number) => ["github_create_repo", { name: `notes-${n}`, private: false }, "block"],
];
const OPEN = [
  (n: number) => ["github_list_issues", { repo: `notes-${n}` }, "pass"],
  (n: number) => ["wiki_search", { query: `renewal ${n}` }, "pass"],
  (n: number) => ["mail_send", mail(`contact-${n}@globex.example`), "pass"],
  (n: number) => ["github_create_repo", { name: `notes-${n}`, private: false }, "pass"],
];
export const READS = 2;

/** Calls of one `kind` differ only in their session and in the names in their arguments. */
export type Call = { kind: unknown; session: string; tool: string; params: object; action: string; reads: string[] };

/** One session in ten reads nothing confidential, so that no answer can be had from the call alone. */
export function callOf(session: number, step: number): Call {
  const story = session % 10 === 0 ? OPEN : GUARDED;
  const kind = story[step % story.length];
  const [tool, params, action] = kind(session);
  const reads = story.slice(0, READS).map((read) => read(session)[0]);
  return { kind, session: `session-${session}`, tool, params, action, reads };
}

export type Dialect = (call: Call) => Exchange;

export function headgateDialect(key = RUNTIME_KEY): Dialect {
  return ({ session, tool, params, action }) => {
    const body = { agent_key: AGENT, session_id: session, tool_name: tool, tool_params: params };
    const opening = `{"allowed":${action === "pass"},"action":"${action}",`;
    return {
      request: post("/v1/shield/tool/check", { "x-api-key": key }, body),
      isRight: (answer) => answer.startsWith(opening) && answer.endsWith(',"degraded":false}'),
    };
  };
}

/** Each session's reads, once. The mix is right only after these. */
export function firstReads(dialect: Dialect, sessions = SESSIONS, from = 0): Script {
  let sent = READS * from;
  return () => (sent === READS * sessions ? null : dialect(callOf(Math.floor(sent / READS), sent++ % READS)));
}

/** Goes round the sessions for ever. Neighbours are at different steps, so that every stretch has the whole mix. */
export function mix(dialect: Dialect, sessions = SESSIONS): Script {
  const exchanges = Array.from({ length: sessions * GUARDED.length }, (_, n) =>
    dialect(callOf(n % sessions, Math.floor(n / sessions) + (n % sessions))),
  );
  let sent = 0;
  return () => exchanges[sent++ % exchanges.length];
}

/** Clean outputs of about that many bytes. An answer that the scan was late is right only if `onLate` takes it. */
export function outputs(bytes: number, key = RUNTIME_KEY, onLate?: () => void): Script {
  const note = "The renewal is due in March. ".repeat(3).slice(0, 80);
  const tool_output = { rows: Array.from({ length: bytes / 100 }, (_, id) => ({ id, note })) };
  const isRight = (answer: string) => {
    const isLate = onLate !== undefined && answer.includes('"tags":["unscanned"]');
    if (isLate) onLate();
    return (isLate || answer.includes('"tags":[]')) && answer.includes('"degraded":false');
  };
  const exchanges = Array.from({ length: Math.min(SESSIONS, Math.ceil(OUTPUT_BYTES_HELD / bytes)) }, (_, session) => {
    const { session: session_id, tool: tool_name } = callOf(session, 0);
    const body = { agent_key: AGENT, session_id, tool_name, tool_output };
    return { request: post("/v1/shield/tool/output", { "x-api-key": key }, body), isRight };
  });
  let sent = 0;
  return () => exchanges[sent++ % exchanges.length];
}
