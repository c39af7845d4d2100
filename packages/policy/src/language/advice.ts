/** Writes the advice that comes with a refusal, which tells the model how it could make the call within the rule. */

import { TOO_MANY_ITEMS, UNMATCHED_RULE_ID, WRITES_PLACEHOLDER } from "./built-in-rules.ts";
import type { Condition } from "./condition-schema.ts";
import type { Guard } from "./guard.ts";
import type { Exposure } from "./levels.ts";
import { findOperator } from "./operators.ts";
import type { Rule } from "./schema.ts";
import { joinFirst } from "./wording.ts";

const PARAMS_LISTED_MAX = 12;
const ADVICE_CHARS_MAX = 700;

const ORIGIN_WORDS = {
  prompt: "the user's own message",
  trusted: "a trusted source",
  untrusted: "text that was read, copied exactly",
};
const GIVEN_ORIGINS = ["prompt", "trusted", "untrusted"] as const;
type Origin = (typeof GIVEN_ORIGINS)[number];

/** What the advice needs to know about a call and the rule that stopped it. */
export type AdviceContext = {
  readonly guard: Guard | null;
  /** The guards of the exposure rules that bring the call under the rule. Null if the rule applies without them. */
  readonly escalations: readonly Guard[] | null;
  readonly exposure: Exposure;
  /** What the policy trusts, such as "addresses at acme.com". */
  readonly trusted: readonly string[];
};

function subjectOf({ param = [], as }: Condition): string {
  const names = [param].flat().map((name) => (name === "*" ? "the arguments" : `\`${name}\``));
  return (as ? `${as.replace("_", " ")} in ` : "") + joinFirst(names, ", ", PARAMS_LISTED_MAX);
}

/** Says what would make a condition true or, if `shouldHold` is false, what would make it false. */
function describe(condition: Condition, shouldHold: boolean, { trusted }: AdviceContext): string {
  const subject = subjectOf(condition);
  const { missing, from, not_from } = condition;
  const found = findOperator(condition);
  if (found) return `${subject}: ${found.operator.describe(found.operand)[shouldHold ? "met" : "failed"]}`;
  if (missing !== undefined) return `${subject}: ${missing === shouldHold ? "left out" : "given"}`;
  const sources = trusted.length > 0 ? ` (${joinFirst(trusted, ", ")})` : "";
  const isListed = (origin: Origin) => (from ?? not_from ?? []).includes(origin);
  // The advice never says "from nowhere", which would invite the model to reword an outsider's value.
  const good = GIVEN_ORIGINS.filter((origin) => isListed(origin) === ((from !== undefined) === shouldHold));
  const words = good.map((origin) => ORIGIN_WORDS[origin] + (origin === "trusted" ? sources : ""));
  return `${subject}: ${good.length > 0 ? `only values from ${words.join(" or ")}` : "only values that nobody gave"}`;
}

/** Lists the changes to a call of which any one keeps the guard from matching. */
function waysToAvoid({ when, unless }: Guard, context: AdviceContext): string[] {
  const open = unless.filter(
    ({ agents, exposure, when }) =>
      when.length > 0 && !agents?.length && (!exposure?.length || exposure.includes(context.exposure)),
  );
  return [
    ...when.map((condition) => describe(condition, false, context)),
    ...open.map((exception) => exception.when.map((condition) => describe(condition, true, context)).join(", and ")),
  ];
}

/** Returns the advice for a rule, or "" if no change to the call's arguments would satisfy it. */
export function adviceFor(rule: Rule, context: AdviceContext): string {
  if (rule === TOO_MANY_ITEMS) return "Write fewer items in one call.";
  if (rule.id === WRITES_PLACEHOLDER.id)
    return "Leave the placeholder out. To change a file, edit or add single lines, and leave the masked values as they are.";
  if (rule.id === UNMATCHED_RULE_ID) return "Use a tool that the policy lists.";
  const ways = context.guard ? waysToAvoid(context.guard, context) : [];
  const lowering = context.escalations?.map((guard) => waysToAvoid(guard, context).at(-1)) ?? [];
  if (lowering.length > 0 && !lowering.includes(undefined)) ways.push([...new Set(lowering)].join(", and "));
  let advice = "";
  for (const way of ways) {
    const longer = advice === "" ? `Rule '${rule.id}' allows the call with ${way}` : `${advice}; or with ${way}`;
    if (longer.length <= ADVICE_CHARS_MAX) advice = longer;
  }
  return advice && `${advice}.`;
}
