import { TOOLS } from "./mandate-histories.ts";

const toolsOf = (patterns) =>
  Object.keys(TOOLS).filter((tool) => patterns.some((each) => new RegExp(`^${each.replace("*", ".*")}$`).test(tool)));
const lineOf = (run) => (run ? [run, ...lineOf(run.parent)] : []);
const labelsOf = ({ labels, parents }) => [...labels, ...parents.flatMap(labelsOf)];

/**
 * What mandates promise, with no code of the engine's. It keeps only what was asked for and what happened, and works
 * out every answer by walking up from a run or a reference, where the engine writes each consequence down at once.
 */
export class Ledger {
  #nowMs = 0;
  #known = new Map();
  #revokedKeys = new Set();
  /** Each answer, with its cause, and the rarer ways to one. */
  reached = new Set();

  /** A call's code, or else whether the move is DONE or REFUSED. */
  answer(move) {
    const [answer, cause = move.kind] = this[move.kind](move, this.#known.get(move.target)) ?? ["DONE"];
    this.reached.add(`${answer}: ${cause}`);
    return answer;
  }

  wait({ seconds }) {
    this.#nowMs += Math.round(seconds * 1000);
  }

  issue({ id, budgets, seconds }) {
    this.#known.set(id, { budgets, untilMs: this.#nowMs + seconds * 1000, isRevoked: false, calls: [] });
  }

  revokeMandate(_move, mandate) {
    mandate.isRevoked = true;
  }

  revokeKey() {
    this.#revokedKeys.add("spare");
  }

  start(move, mandate) {
    return this.#open(move, { mandate, parent: null, asked: [] });
  }

  delegate(move, parent) {
    return this.#outOfReach(move, parent) ?? this.#open(move, { mandate: parent.mandate, parent, asked: parent.asked });
  }

  retry(move, earlier) {
    if (!this.#whyOver(earlier)) return ["REFUSED", "still active"];
    return earlier.ending === "REVOKED" ? ["REFUSED", "retry of a revoked run"] : this.#open(move, earlier);
  }

  end(move, run) {
    const refusal = this.#outOfReach(move, run);
    if (!refusal && lineOf(run).every(({ ending, untilMs }) => !ending && untilMs > this.#nowMs))
      run.ending = move.ending;
    return refusal;
  }

  call({ id, tool, tokens }, run) {
    const { mandate } = run;
    const { takes, issues } = TOOLS[tool];
    const over = this.#whyOver(run);
    if (over) return ["RUN_INACTIVE", over];
    const lacking = run.asked.findLastIndex((tools) => !tools.includes(tool));
    if (lacking >= 0) return ["SCOPE_DENIED", lacking === run.asked.length - 1 ? "own request" : "inherited"];
    const parents = tokens.map((token) => this.#known.get(token));
    if (parents.includes(undefined)) return ["INVALID_REFERENCE", "raw"];
    if (parents.some((each) => each.kind !== takes)) return ["INVALID_REFERENCE", "kind"];
    if (parents.some((each) => each.mandate !== mandate)) return ["INVALID_REFERENCE", "context"];
    const isSpent = ({ on, callsMax }) =>
      toolsOf([on]).includes(tool) && mandate.calls.filter((each) => toolsOf([on]).includes(each)).length >= callsMax;
    if (mandate.budgets.some(isSpent)) return ["BUDGET_EXHAUSTED"];
    if (tool === "web_post" && mandate.calls.includes("crm_get")) return ["FLOW_DENIED", "session"];
    if (tool === "people_resolve" && parents.flatMap(labelsOf).includes("PAYMENT")) {
      const isMerged = parents.some((each) => each.parents[0].kind === "case");
      return ["FLOW_DENIED", isMerged ? "merged reference" : "reference"];
    }
    mandate.calls.push(tool);
    if (issues) this.#known.set(id, { mandate, kind: issues[0], labels: issues.slice(1), parents });
    return [
      "ALLOWED",
      tool === "people_resolve" && mandate.calls.includes("payments_list") ? "beside a payment" : "call",
    ];
  }

  #open({ id, key, permissions, seconds }, { mandate, parent, asked }) {
    const run = { mandate, parent, key, ending: null, untilMs: this.#nowMs + seconds * 1000 };
    run.asked = [...asked, toolsOf(permissions ?? ["*"])];
    if (this.#whyOver(run)) return ["REFUSED", "no authority"];
    if (!run.asked[0].some((tool) => run.asked.every((tools) => tools.includes(tool))))
      return ["REFUSED", "nothing held"];
    if (lineOf(run).length > 9) return ["REFUSED", "no authority"];
    this.#known.set(id, run);
  }

  #outOfReach({ key, askingRun }, run) {
    if (!askingRun) return this.#revokedKeys.has(key) ? ["REFUSED", "no authority"] : undefined;
    const asker = this.#known.get(askingRun);
    if (this.#whyOver(asker)) return ["REFUSED", "no authority"];
    return lineOf(run).includes(asker) ? undefined : ["REFUSED", "out of reach"];
  }

  #whyOver(run) {
    if (run.mandate.isRevoked) return "mandate revoked";
    if (run.mandate.untilMs <= this.#nowMs) return "mandate expired";
    for (const each of lineOf(run)) {
      const why = each.ending
        ? "ended"
        : each.untilMs <= this.#nowMs
          ? "expired"
          : this.#revokedKeys.has(each.key) && "key revoked";
      if (why) return each === run ? why : `${why} above`;
    }
  }
}
