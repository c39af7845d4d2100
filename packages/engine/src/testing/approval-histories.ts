import fc from "fast-check";
import { Driver } from "./driver.ts";
import * as steps from "./steps.ts";

// Few calls and few people, and most moves pick a recent request, so that most requests get somewhere.

const pick = (...values) => fc.constantFrom(...values);
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const move = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), ...fields });
const earlier = pick(0, 0, 0, 0, 0, 1, 1, 2, 5);

/** Each name, and the person whom it names. */
export const PEOPLE = { Ann: "ann", " ANN": "ann", Bob: "bob", "B\u200bob": "bob", Cy: "cy" };
const VOTING_KEYS = ["admin", "second", "third"];

const CALL = {
  agent: "bot",
  session: "s1",
  user: null,
  route: "",
  tool: "mail_send",
  to: "eve@rival.io",
  resource: null,
};
const OTHERWISE = [
  { agent: "aide" },
  { session: "s2" },
  { user: "ann" },
  { route: "eu" },
  { tool: "mail_forward" },
  { to: "bob@rival.io" },
  { resource: "doc/1" },
  { resource: "doc/2" },
];
const difference = (odds) => weighted([odds, pick({})], [1, pick(...OTHERWISE)]);

const terms = fc.record({ min_approvals: pick(1, 1, 1, 2, 2, 3), approval_ttl_seconds: pick(60, 600) });
const save = move("save", {
  rules: fc
    .tuple(terms, weighted([3, pick(null)], [1, terms]), pick(...Array(9).fill("require_approval"), "block"))
    .map(([first, second, action]) => [
      steps.askFirst({ ...first, action }),
      ...(second ? [steps.askFirst({ ...second, id: "legal" })] : []),
    ]),
});

const anyMove = weighted(
  [8, move("ask", { difference: difference(1) })],
  [6, move("ask", { difference: pick({ resource: "doc/1" }) })],
  [22, move("vote", { earlier, approves: pick(true), name: pick(...Object.keys(PEOPLE)), key: pick(...VOTING_KEYS) })],
  [2, move("vote", { earlier, approves: pick(false), name: pick("Ann"), key: pick("admin") })],
  [20, move("spend", { earlier, difference: difference(3), isGrant: fc.boolean() })],
  [8, move("present", { earlier })],
  [1, move("revoke", { earlier })],
  [3, move("report", { earlier })],
  [4, move("wait", { seconds: pick(1, 29.999, 30, 59.999, 60, 600) })],
  [3, save],
  [4, move("repeat", { earlier })],
);

export const approvalHistory = fc
  .tuple(save, fc.array(anyMove, { minLength: 20, maxLength: 120, size: "max" }))
  .map((parts) => parts.flat());

/**
 * Plays a history in which every call sends tainted data outside. Yields each move that reached the engine, with the
 * `call` and the request or capability (`target`) that it was about, and its outcome, which is null for a repeat.
 */
export function* playApprovals(history, driver = new Driver()) {
  driver.after(steps.created(), steps.registered("bot"), steps.registered("aide"));
  driver.after(...VOTING_KEYS.slice(1).map((id) => steps.issued(id, "admin")));
  driver.after(steps.saved({ session_ttl_seconds: 86_400 }), steps.read(), steps.read("crm_get", { session: "s2" }));
  const [sent, requests, capabilities] = [[], [], []];
  const recent = (list, { earlier = 0 }) => list.at(-1 - (earlier % list.length));

  function turnOf(move) {
    const request = recent(requests, move) ?? { id: "apr_none", call: CALL };
    const capability = recent(capabilities, move) ?? "cap_none";
    const call = { ...(move.kind === "spend" ? request.call : CALL), ...move.difference };
    switch (move.kind) {
      case "ask":
        return { call, step: stepOf(call) };
      case "spend":
        return {
          call,
          target: request.id,
          step: stepOf(call, (move.isGrant ? steps.withGrant : steps.naming)(request.id)),
        };
      case "vote":
        return { target: request.id, step: steps.byKey(move.key, steps.vote(request.id, move.approves, move.name)) };
      case "report":
        return { target: request.id, step: steps.ranOut(request.id) };
      case "present":
        return { target: capability, step: steps.presented(capability) };
      case "revoke":
        return { target: capability, step: steps.capabilityRevoked(capability) };
      case "save":
        return { step: steps.saved({ rules: move.rules, session_ttl_seconds: 86_400 }) };
    }
  }

  for (const move of history) {
    if (move.kind === "wait") {
      driver.after(steps.wait(move.seconds));
    } else if (move.kind === "repeat") {
      yield { ...move, outcome: driver.outcome(recent(sent, move)) };
    } else {
      const { step, ...about } = turnOf(move);
      sent.push(steps.withId({ sender: "front-1", number: sent.length + 1 }, step));
      const outcome = driver.outcome(sent.at(-1));
      const id = outcome.verdict?.flow.request?.id;
      if (id && !requests.some((request) => request.id === id)) requests.push({ id, call: about.call });
      if (outcome.capability) capabilities.push(outcome.capability.id);
      yield { ...move, ...about, outcome };
    }
  }
}

function stepOf({ tool, to, resource, ...who }, proof = {}) {
  return steps.call(tool, { ...who, ...proof, ...(resource && steps.minting({ resource })), params: { to } });
}
