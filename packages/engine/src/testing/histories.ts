import fc from "fast-check";
import { assess, Driver } from "./driver.ts";
import * as steps from "./steps.ts";

// The vocabulary is small, so that sessions, tools and rules meet often.

const pick = (...values) => fc.constantFrom(...values);
const some = (...values) => fc.subarray(values, { minLength: 1, maxLength: 2 });
const rarely = (odds) => pick(...Array(odds - 1).fill(false), true);
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const move = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), ...fields });
const partial = (fields, requiredKeys = []) => fc.record(fields, { requiredKeys });

const CLASSES = ["public", "internal", "confidential", "restricted"];
const APPS = ["crm", "docs", "mail", "web"];
const TAGS = ["PII", "SSN", "custom"];
const classification = pick(...CLASSES);

const source = fc.oneof(
  fc.record({ apps: some(...APPS) }),
  fc.record({ min_classification: classification }),
  fc.record({ classifications: some(...CLASSES) }),
  fc.record({ tags: some(...TAGS) }),
  partial(
    { apps: some(...APPS), classifications: some(...CLASSES), min_classification: classification, tags: some(...TAGS) },
    ["apps"],
  ),
);

const exposure = some("internal", "external", "public");
const destination = fc.oneof(
  fc.record({ exposure }),
  fc.record({ apps: some(...APPS) }),
  partial({ tools: some("*_send", "web_*", "*"), apps: some(...APPS), exposure }, ["tools"]),
);

const action = pick("warn", "require_approval", "block");
const rule = fc.record({ source, destination, action, enabled: rarely(10).map((off) => !off) });

export const policy = fc.record({
  enabled: rarely(12).map((off) => !off),
  mode: rarely(6).map((monitor) => (monitor ? "monitor" : "enforce")),
  fail_closed: pick(true, false, false, undefined),
  session_ttl_seconds: pick(60, 600, 7200),
  principal_window_seconds: pick(60, 600, 7200),
  principal_scope: pick("agent_user", "agent", "off"),
  default_exposure: pick("internal", "internal", "external"),
  tag_classifications: partial({ custom: classification, PII: classification }),
  apps: fc.record({
    crm: fc.oneof(
      partial({ tools: pick(["crm_*"], ["crm_*", "*_read"]), routes: pick(["sales"]), classification }, ["tools"]),
      fc.record({ tools: pick(["crm_*"]), source_tools: pick(["crm_get*"]), classification }),
    ),
    docs: partial({ tools: pick(["docs_*"], ["docs_*", "crm_get*"]), classification }, ["tools"]),
    mail: partial({ tools: pick(["mail_*"]), classification }, ["tools"]),
    web: partial({ tools: pick(["web_*"]), exposure: pick("external", "public") }, ["tools"]),
  }),
  exposure_rules: fc.subarray([
    { apps: ["mail"], param: "to", domain_not_in: ["acme.com"], exposure: "external" },
    { tools: ["docs_*", "crm_send"], param: "private", equals: false, exposure: "public" },
    { tools: ["*_send"], apps: ["web"], param: "private", missing: true, exposure: "external" },
  ]),
  rules: weighted([1, pick([])], [15, fc.array(rule, { minLength: 2, maxLength: 6 })]).map((rules) =>
    rules.map((each, index) => ({ id: `r${index}`, ...each })),
  ),
});

const agent = pick("bot", "bot", "aide");
const session = pick("s1", "s1", "s1", "s2", null);
const use = {
  agent,
  session,
  user: pick(null, "ann", "ann", "bob"),
  tool: pick("crm_get", "crm_send", "docs_read", "mail_send", "web_post", "calc", "mcp__sales__list", "DOCS_read"),
  route: pick("", "", "", "sales"),
};
const params = partial({ to: pick("cfo@acme.com", "eve@rival.io"), private: fc.boolean() });
const tags = fc.subarray(TAGS, { maxLength: 2 });
const earlier = fc.nat(20);

export const moves = {
  call: move("call", { ...use, params, flowControlOff: rarely(15), isAssessed: fc.boolean() }),
  output: move("output", { ...use, tags }),
  overdue: move("overdue", { ...use, tags }),
  land: move("land", { earlier }),
  save: move("save", { policy }),
  /** Reads with many different tools, which no rule is asked about. */
  flood: move("flood", {
    ...use,
    session: pick("s1"),
    prefix: pick("calc_", "calc_", "crm_get_"),
    flowControlOff: fc.boolean(),
  }),
};

const anyMove = weighted(
  [40, moves.call],
  [8, moves.output],
  [3, moves.overdue],
  [4, moves.land],
  [6, moves.save],
  [1, move("delete")],
  [2, move("clear", { session: pick("s1", "s2") })],
  [7, move("wait", { seconds: pick(1, 30, 59.999, 60, 540, 600, 3000, 3600, 7200) })],
  [2, move("tenantMode", { mode: pick("enforce", "enforce", "monitor") })],
  [2, move("agent", { agent, status: pick("active", "active", "disabled"), tools: pick(["*"], ["*"], ["crm_*"]) })],
  [1, move("removeAgent", { agent: pick("aide") })],
  [2, move("degraded", { ...use, params, allowed: fc.boolean(), isVerdictFirst: fc.boolean() })],
  [4, move("repeat", { earlier })],
);

export const someMoves = (maxLength) => fc.array(anyMove, { maxLength, size: "max" });
export const history = fc.tuple(moves.save, someMoves(80)).map((parts) => parts.flat());

/** Plays a history through the engine. Yields each move that reached it with its outcome, which is null for a repeat. */
export function* play(history, driver = new Driver()) {
  driver.after(steps.created(), steps.registered("bot"), steps.registered("aide"));
  const sent = [];
  const awaited = [];
  const numbers = { front: 0, recorder: 0, spool: 0 };
  const mint = (sender) => ({ sender: `${sender}-1`, number: ++numbers[sender] });

  function send(move, step, id = mint("front")) {
    sent.push({ move: { ...move, id }, step: steps.withId(id, step) });
    return { ...sent.at(-1).move, outcome: driver.outcome(sent.at(-1).step) };
  }

  for (const move of history) {
    if (move.kind === "overdue") {
      const scan = mint("recorder");
      awaited.push({ ...move, kind: "output", id: scan });
      yield send({ ...move, scan }, steps.overdue(move.tool, scan, move));
    } else if (move.kind === "land") {
      for (const late of awaited.splice(move.earlier % awaited.length, 1)) yield send(late, stepOf(late), late.id);
    } else if (move.kind === "repeat") {
      const again = sent.at(-1 - (move.earlier % sent.length));
      if (again.step.body) yield { ...again.move, outcome: driver.outcome(again.step) };
    } else if (move.kind === "degraded") {
      const [call, supersedes] = [steps.call(move.tool, move), mint("front")];
      if (move.isVerdictFirst) yield send({ ...move, kind: "call" }, call, supersedes);
      yield send({ ...move, supersedes }, steps.degraded(call, supersedes, move.allowed), mint("spool"));
      if (!move.isVerdictFirst) yield send({ ...move, kind: "call" }, call, supersedes);
    } else if (move.kind === "flood") {
      for (let count = 0; count < 260; count++) {
        const one = { ...move, kind: move.flowControlOff ? "call" : "output", tool: move.prefix + count, tags: [] };
        yield send(one, stepOf(one, driver));
      }
    } else {
      yield send(move, stepOf(move, driver));
    }
  }
}

function stepOf(move, driver) {
  const { agent, tool, status, tools } = move;
  switch (move.kind) {
    case "call":
      return steps.call(tool, {
        ...move,
        assessment: move.isAssessed ? assess(move, steps.contents(move.params), driver.tenant) : null,
      });
    case "output":
      return steps.scanned(tool, move.tags, move);
    case "save":
      return steps.saved(move.policy);
    case "delete":
      return steps.deleted();
    case "clear":
      return steps.cleared(move.session);
    case "wait":
      return steps.wait(move.seconds);
    case "tenantMode":
      return steps.tenantMode(move.mode);
    case "agent":
      return (driver.tenant.read("Agent", agent) ? steps.updated : steps.registered)(agent, { status, tools });
    case "removeAgent":
      return steps.removed(agent);
  }
}
