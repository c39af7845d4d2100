// The model's reading of "Where a value came from" in docs/provenance.md. It keeps the words themselves.

import { conditionsOf, isAddressOrLink, isLink, isUnder, listOf, mustHold, select, wordsOf } from "./conditions.ts";
import { isInScope, place } from "./tool-policy.ts";

export const asksOrigins = (policy) =>
  listOf(policy?.rules)
    .filter((rule) => rule.enabled)
    .flatMap((rule) => [rule, ...listOf(rule.unless)].flatMap(conditionsOf))
    .some((condition) => condition.from || condition.not_from);

const vouchers = (policy, output) =>
  listOf(policy.trusted_fields).filter((entry) => isInScope(entry, output) && !output.isGuess);

/** What one session knows of where values came from. */
export class Origins {
  prompts = [];
  /** Each trusted word, with the output and the entry of `trusted_fields` that vouched for it. */
  trusted = [];
  untrusted = [];
  /** The links and addresses in the arguments that came with the session's outputs. */
  written = [];
  /** Those that came while the policy asked about no origins. */
  writtenUnasked = [];
  /** Whether some untrusted text is missing from `untrusted`. */
  isIncomplete = false;
  /** Whether the session has outlived its prompts, trusted fields and untrusted text. */
  hasForgotten = false;
  isEmpty = true;
  textsUntilMs = 0;
  untilMs = 0;

  constructor(count) {
    this.count = count;
  }

  forgetTexts() {
    Object.assign(this, { prompts: [], trusted: [], untrusted: [], hasForgotten: true, isIncomplete: true });
  }

  /** Clearing a session keeps its prompts. */
  clear() {
    Object.assign(this, { trusted: [], untrusted: [], written: [], writtenUnasked: [], isIncomplete: false });
  }

  notePrompt(text) {
    this.prompts.push(...wordsOf(text));
    this.isEmpty = false;
  }

  noteOutput(policy, output, { isUntrusted, wasAllowed, isAnyScanLate, isFromLabelledItem }) {
    const given = wordsOf(output.params);
    const written = given.filter((word) => isAddressOrLink(word) && !this.written.includes(word));
    if (!asksOrigins(policy)) {
      this.writtenUnasked.push(...written);
      return;
    }
    const isCopied = (word) =>
      !this.count("origins: a word is in its call's arguments", given.includes(word)) &&
      !this.count("origins: the session wrote a word earlier", this.written.includes(word)) &&
      !this.count("origins: the session wrote a word before the policy asked", this.writtenUnasked.includes(word));
    const givesOrigins =
      this.count("origins: an output's call was allowed", wasAllowed) &&
      !this.count("origins: a scan is late", isAnyScanLate);

    if (isUntrusted && givesOrigins && !this.count("origins: untrusted text is in a labelled item", isFromLabelledItem))
      this.untrusted.push(...wordsOf(output.result).filter(isCopied));
    else if (isUntrusted || (!wasAllowed && written.length > 0)) this.isIncomplete = true;

    for (const entry of givesOrigins ? vouchers(policy, output) : []) {
      if (
        entry.when &&
        !this.count(
          "trusted field with when",
          entry.when.every((each) => mustHold(each, output)),
        )
      )
        continue;
      const words = wordsOf(select({ result: entry.fields, as: entry.as }, output).values)
        .filter(isCopied)
        .filter(
          (word) => !isLink(word) || !this.count("origins: a trusted link is in a labelled item", isFromLabelledItem),
        );
      this.trusted.push(...words.map((word) => ({ word, output, entry: JSON.stringify(entry) })));
    }
    this.written.push(...written);
    this.isEmpty &&= !isUntrusted && this.trusted.length + this.written.length === 0;
  }

  /** The origins that a value has. Where that is uncertain, there is one list for each possibility. */
  of(policy, value, hasUnreadText) {
    const isStillTrusted = ({ output, entry }) =>
      this.count(
        "origins: a field is still trusted",
        vouchers(policy, place(policy, output)).some((each) => JSON.stringify(each) === entry),
      );
    const isInField = this.trusted.filter(({ word }) => word === value).some(isStillTrusted);
    const known = [
      this.count("origin: prompt", this.prompts.includes(value)) && "prompt",
      this.count("origin: trusted field", isInField) && "trusted",
      this.count("origin: trusted domain", isUnder(listOf(policy.trusted_domains), value)) && "trusted",
    ].filter(Boolean);
    const forgotten = this.count("origin: forgotten", this.hasForgotten)
      ? [
          [...known, "prompt"],
          [...known, "trusted"],
        ]
      : [];
    if (known.length > 0) return [known, ...forgotten];
    if (this.count("origin: untrusted", this.untrusted.includes(value))) return [["untrusted"], ...forgotten];
    const isUncertain = this.count("origin: uncertain", this.isIncomplete || hasUnreadText);
    return [["nowhere"], ...(isUncertain ? [["untrusted"]] : []), ...forgotten];
  }
}
