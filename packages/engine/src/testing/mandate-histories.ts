import fc from "fast-check";
import { Driver } from "./driver.ts";
import * as run from "./mandate-steps.ts";
import * as steps from "./steps.ts";

// Most moves pick a recent run and recent tokens, so that trees and chains of references grow before they end.

const pick = (...values) => fc.constantFrom(...values);
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const move = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), ...fields });
const earlier = pick(0, 0, 0, 0, 1, 1, 2, 3, 6);

/** The kind of reference that each tool takes, and the kind and labels of the one that it issues. */
export const TOOLS = {
  tickets_list: { issues: ["subject", "SUPPORT"] },
  payments_list: { issues: ["subject", "PAYMENT"] },
  cases_find: { takes: "subject", issues: ["case"] },
  cases_merge: { takes: "case", issues: ["case"] },
  people_resolve: { takes: "case" },
  crm_get: {},
  web_post: {},
};

const patterns = fc.subarray(["t*", "p*", "c*", "cases_*", "people_resolve", "web_post"], { minLength: 1 });
const share = { permissions: weighted([4, pick(null)], [1, patterns]), seconds: pick(60, 600, 6000, 6000) };
const key = pick("admin", "admin", "spare");
/** A key, or the capability of a run that is picked as `earlier` is. */
const asker = weighted([1, key], [1, earlier]);
const budgets = fc.array(fc.record({ on: pick("*", "cases_*", "p*"), callsMax: pick(3, 10, 40) }), { maxLength: 2 });
const issue = move("issue", { budgets, seconds: pick(3000, 86_400) });
const start = move("start", { earlier, asker: key, ...share });
const tool = pick(...Object.keys(TOOLS), "cases_find", "cases_merge", "people_resolve");
const tokens = fc.array(weighted([20, earlier], [1, pick("raw", "any")]), { minLength: 1, maxLength: 2 });

const anyMove = weighted(
  [120, move("call", { earlier, tool, tokens })],
  [16, move("delegate", { earlier, asker, ...share })],
  [8, start],
  [6, move("retry", { earlier, asker: key, ...share })],
  [6, move("end", { earlier, asker, ending: pick("COMPLETED", "REVOKED") })],
  [4, move("wait", { seconds: pick(1, 59.999, 60, 600, 3000) })],
  [2, issue],
  [1, move("revokeMandate", { earlier })],
  [1, move("revokeKey")],
);

export const mandateHistory = fc
  .tuple(
    issue,
    start.map((first) => ({ ...first, permissions: null })),
    fc.array(anyMove, { minLength: 30, maxLength: 120, size: "max" }),
  )
  .map((parts) => parts.flat());

/** Yields each move with the ids that it picked, and its outcome. */
export function* playMandates(history, driver = new Driver()) {
  driver.after(steps.created(), steps.registered("bot"), steps.issued("spare", "harness"), run.savedWithReferences());
  const [mandates, runs, issued] = [[], [], []];
  const recent = (list, earlier) => list.at(-1 - (earlier % list.length));

  function call({ tool, earlier, tokens }, id) {
    const { takes, issues } = TOOLS[tool];
    const { id: target, mandateId: mandate } = recent(runs, earlier);
    const fitting = issued.filter((each) => each.kind === takes && each.mandate === mandate);
    const tokenOf = (choice) => (choice === "any" ? issued.at(-1) : recent(fitting, choice));
    const shown = takes ? tokens.map((choice) => (choice === "raw" ? "7" : (tokenOf(choice)?.id ?? "7"))) : [];
    const params = takes ? { [takes]: shown } : {};
    const outcome = run.use(driver, tool, { run: target, mandate, params, issues: issues && { [id]: issues } });
    if (issues && outcome.verdict.allowed) issued.push({ id, kind: issues[0], mandate });
    return { target, tokens: shown, outcome };
  }

  function act(move, id) {
    const isOfMandate = move.kind === "start" || move.kind === "revokeMandate";
    const target = isOfMandate ? recent(mandates, move.earlier) : recent(runs, move.earlier ?? 0)?.id;
    const askingRun = typeof move.asker === "number" ? recent(runs, move.asker).id : null;
    const by = askingRun && run.proof(askingRun);
    const step = {
      issue: () =>
        run.mandated({
          id,
          seconds: move.seconds,
          budgets: move.budgets.map((each) => run.budget(each.on, each.callsMax)),
        }),
      start: () => run.started(id, { ...move, mandate: target }),
      delegate: () => run.delegated(id, target, { ...move, by }),
      retry: () => run.retried(id, target, move),
      end: () => run.ended(target, move.ending, by),
      wait: () => steps.wait(move.seconds),
      revokeMandate: () => run.mandateRevoked(target),
      revokeKey: () => steps.revoked("spare"),
    }[move.kind]();
    const key = typeof move.asker === "string" ? move.asker : null;
    const outcome = driver.outcome(key ? steps.byKey(key, step) : step);
    if (move.kind === "issue") mandates.push(id);
    if (outcome?.run?.id === id) runs.push(outcome.run);
    return { target, key, askingRun, outcome };
  }

  for (const [index, move] of history.entries()) {
    const id = `${move.kind}${index}`;
    yield { ...move, id, ...(move.kind === "call" ? call(move, id) : act(move, id)) };
  }
}
