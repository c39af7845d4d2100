/** Validates the regexes in a policy, with hints for syntax that RE2 does not have. */

import { RE2JS, RE2JSException } from "re2js";
import { POLICY_LIMITS } from "./limits.ts";

const HINTS: readonly (readonly [syntax: RegExp, hint: string])[] = [
  [/\(\?<?[=!]/, "look-around is not supported, as RE2 matches in linear time; to exclude a pattern, use not_matches"],
  [/\\[1-9k]|\(\?P=/, "back-references are not supported, as RE2 matches in linear time; write out the alternatives"],
  [/\\Z/, "write \\z for the end of the text"],
  [/\\u[0-9a-f]{4}/i, "write \\x{00e9} for \\u00e9"],
];

function compile(pattern: string): RE2JS | string {
  try {
    const regex = RE2JS.compile(pattern);
    return regex.programSize() > POLICY_LIMITS.regexInstructionsMax
      ? "invalid regex: too large once its repeats are written out; lower the counts in {}"
      : regex;
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    const hint = HINTS.find(([syntax]) => syntax.test(pattern.replaceAll("\\\\", "")))?.[1];
    return `invalid regex: ${error.message.replace("error parsing regexp: ", "")}${hint ? ` (${hint})` : ""}`;
  }
}

/** Says why a regex cannot be used, or returns undefined if it can. */
export function regexProblem(pattern: string): string | undefined {
  const regex = compile(pattern);
  return typeof regex === "string" ? regex : undefined;
}

/** The same for a regex under `tag_patterns`, which also must not match the empty string. */
export function tagPatternProblem(pattern: string): string | undefined {
  const regex = compile(pattern);
  if (typeof regex === "string") return regex;
  // `\b` matches nothing in "", but matches the empty string beside any word.
  const matchesEmpty = ["", "a"].some((text) => {
    const matcher = regex.matcher(text);
    return matcher.find() && matcher.start() === matcher.end();
  });
  return matchesEmpty ? "matches the empty string, so it would tag every output" : undefined;
}
