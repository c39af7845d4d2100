/** Writes the advice that comes with a refusal, which tells the model how it could make the call within the rule. */

import { TOO_MANY_ITEMS, UNMATCHED_RULE_ID, WRITES_PLACEHOLDER } from "./built-in-rules.ts";
import type { Condition } from "./condition-schema.ts";
import type { Guard } from "./guard.ts";
import type { Exposure } from "./levels.ts";
import type { Rule } from "./schema.ts";

const LISTED_MAX = 5;
const PARAMS_LISTED_MAX = 12;
const PATTERN_CHARS_MAX = 80;
const ADVICE_CHARS_MAX = 700;

const ORIGIN_WORDS = {
  prompt: "the user's own message",
  trusted: "a trusted source",
  untrusted: "text that was read, copied exactly",
};
const GIVEN_ORIGINS = ["prompt", "trusted", "untrusted"] as const;
type Origin = (typeof GIVEN_ORIGINS)[number];

/** What the advice needs to know about a call and the rule that stopped it. */
export type Situation = {
  readonly guard: Guard | null;
  /** The guards of the exposure rules that bring the call under the rule. Null if the rule applies without them. */
  readonly escalations: readonly Guard[] | null;
  readonly exposure: Exposure;
  /** What the policy trusts, such as "addresses at acme.com". */
  readonly trusted: readonly string[];
};

function some(items: readonly unknown[], joint: string, listedMax = LISTED_MAX): string {
  const more = items.length > listedMax ? [`${items.length - listedMax} more`] : [];
  return [...items.slice(0, listedMax), ...more].join(joint);
}

function subjectOf({ param = [], as }: Condition): string {
  const names = (typeof param === "string" ? [param] : param).map((name) =>
    name === "*" ? "the arguments" : `\`${name}\``,
  );
  return as
    ? `${as.replace("_", " ")} in ${some(names, ", ", PARAMS_LISTED_MAX)}`
    : some(names, ", ", PARAMS_LISTED_MAX);
}

/** Says what would make a condition true or, if `shouldHold` is false, what would make it false. */
function describe(condition: Condition, holds: boolean, { trusted }: Situation): string {
  const subject = subjectOf(condition);
  const say = (isAffirmed: boolean, affirmed: string, denied: string) =>
    `${subject}: ${isAffirmed === holds ? affirmed : denied}`;
  const { equals, not_equals, matches, not_matches, domain_in, domain_not_in, missing, from, not_from } = condition;
  const value = equals ?? not_equals;
  const values = value === undefined ? (condition.in ?? condition.not_in) : [value];
  if (values) {
    const listed = some(
      values.map((each) => JSON.stringify(each)),
      " or ",
    );
    return say((equals ?? condition.in) !== undefined, `only ${listed}`, `not ${listed}`);
  }
  const pattern = matches ?? not_matches;
  if (pattern !== undefined) {
    const shown = pattern.length <= PATTERN_CHARS_MAX ? `/${pattern}/` : "the policy's pattern";
    return say(matches !== undefined, `only what matches ${shown}`, `nothing that matches ${shown}`);
  }
  const domains = domain_in ?? domain_not_in;
  if (domains) {
    const listed = some(domains, " or ");
    return say(domain_in !== undefined, `only at ${listed}`, `none at ${listed}`);
  }
  if (missing !== undefined) return say(missing, "left out", "given");
  const sources = trusted.length > 0 ? ` (${some(trusted, ", ")})` : "";
  const isListed = (origin: Origin) => (from ?? not_from ?? []).includes(origin);
  // The advice never says "from nowhere", which would invite the model to reword an outsider's value.
  const good = GIVEN_ORIGINS.filter((origin) => isListed(origin) === ((from !== undefined) === holds));
  const words = good.map((origin) => ORIGIN_WORDS[origin] + (origin === "trusted" ? sources : ""));
  return `${subject}: ${good.length > 0 ? `only values from ${words.join(" or ")}` : "only values that nobody gave"}`;
}

/** Lists the changes to a call of which any one keeps the guard from matching. */
function waysPast({ when, unless }: Guard, situation: Situation): string[] {
  const open = unless.filter(
    ({ agents, exposure, when }) =>
      when.length > 0 && !agents?.length && (!exposure?.length || exposure.includes(situation.exposure)),
  );
  return [
    ...when.map((condition) => describe(condition, false, situation)),
    ...open.map((lift) => lift.when.map((condition) => describe(condition, true, situation)).join(", and ")),
  ];
}

/** Returns the advice for a rule, or "" if no change to the call's arguments would satisfy it. */
export function adviceFor(rule: Rule, situation: Situation): string {
  if (rule === TOO_MANY_ITEMS) return "Write fewer items in one call.";
  if (rule.id === WRITES_PLACEHOLDER.id)
    return "Leave the placeholder out. To change a file, edit or add single lines, and leave the masked values as they are.";
  if (rule.id === UNMATCHED_RULE_ID) return "Use a tool that the policy lists.";
  const ways = situation.guard ? waysPast(situation.guard, situation) : [];
  const lowering = situation.escalations?.map((guard) => waysPast(guard, situation).at(-1)) ?? [];
  if (lowering.length > 0 && !lowering.includes(undefined)) ways.push([...new Set(lowering)].join(", and "));
  let advice = "";
  for (const way of ways) {
    const longer = advice === "" ? `Rule '${rule.id}' allows the call with ${way}` : `${advice}; or with ${way}`;
    if (longer.length <= ADVICE_CHARS_MAX) advice = longer;
  }
  return advice && `${advice}.`;
}
