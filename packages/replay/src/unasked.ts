import { answersAll, hadArguments, type PastOutput, type PolicyInForce } from "@headgate/engine";
import { type Placement, type Questions, questionsOf } from "@headgate/policy";

const asked = new WeakMap<Placement, Questions | null>();

/** Whether the policy asks of an output what nobody did while its text was at hand. */
export function isUnasked(output: PastOutput, { active }: PolicyInForce): boolean {
  if (!active || !(active.asksOrigins || active.policy.resources || active.policy.stores)) return false;
  const { use, findings } = output;
  const placement = active.place(use.tool, use.route);
  if (!asked.has(placement)) asked.set(placement, questionsOf([active], use.tool, use.route));
  const questions = asked.get(placement);
  return !!questions && !answersAll(findings, questions, hadArguments(output));
}
