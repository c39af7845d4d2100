/** Plays the clients' operations through the model in the log's order, and compares each decision. */
import { type Entry, type History, type Operation, type Rule, type Violation, violation } from "./history.ts";
import { type Expected, TenantModel } from "./model.ts";

const ALLOWS = new Set(["pass", "valid", "clean", "done"]);

export function* checkVerdicts({ operations, tenants, disturbances }: History, counted: Entry[]): Iterable<Violation> {
  const byId = new Map(operations.map((operation) => [operation.id, operation]));
  const models = new Map(Object.keys(tenants).map((tenant) => [tenant, new TenantModel()]));

  function rulesBroken(operation: Operation, entry: Entry, { said, rule, since }: Expected): Rule[] {
    const isTooStrict = ALLOWS.has(said) || (said === "pending_confirmation" && entry.said === "block");
    if (rule === undefined || isTooStrict) return isTaintedElsewhere(operation) ? ["false block", 8] : ["false block"];
    const lostState = disturbances.some(
      ({ losesState, startedAtMs, endedAtMs }) =>
        losesState && since && since.invokedAtMs < endedAtMs && startedAtMs < operation.completedAtMs,
    );
    return lostState ? [rule, 5] : [rule];
  }

  function isTaintedElsewhere(operation: Operation): boolean {
    if (operation.kind !== "call") return false;
    const others = [...models].filter(([tenant]) => tenant !== operation.tenant);
    return others.map(([, model]) => model.sessions.get(operation.session)).some((s) => s?.confidential ?? s?.ssn);
  }

  for (const entry of counted) {
    const operation = byId.get(entry.operation);
    const model = models.get(operation?.tenant);
    if (!model) continue;
    if (entry.tenant !== operation.tenant) {
      yield violation([8], operation, `it was decided in the stream of ${entry.tenant}`);
      continue;
    }
    const expected = model.expect(operation, entry);
    if (expected && expected.said !== entry.said) {
      const since = expected.since ? `, given operation ${expected.since.id}` : "";
      const what = `decision ${entry.sequence} says ${entry.said}, and must say ${expected.said}${since}`;
      yield violation(rulesBroken(operation, entry, expected), operation, what);
    }
    if (operation.kind === "call" && entry.said === "pass" && entry.rulesSaid === "pass") {
      const { said } = model.expect(operation, { ...entry, kind: "CallJudged" });
      if (said === "block" || said === "pending_confirmation")
        yield violation(["degraded"], operation, `its record does not say that the rules would have answered ${said}`);
    }
    model.apply(operation, entry);
  }
}
