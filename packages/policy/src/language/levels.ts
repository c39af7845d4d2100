/** The ordered scales of a policy: classifications, exposures and actions. Each is listed lowest first. */

/** How sensitive data is. */
export const CLASSIFICATIONS = ["public", "internal", "confidential", "restricted"] as const;
/** How far outside a call sends data. */
export const EXPOSURES = ["internal", "external", "unknown", "public"] as const;
/** What a rule does to a call. */
export const RULE_ACTIONS = ["warn", "require_approval", "block"] as const;

export type Classification = (typeof CLASSIFICATIONS)[number];
export type Exposure = (typeof EXPOSURES)[number];
export type RuleAction = (typeof RULE_ACTIONS)[number];

export function atLeast<Level>(scale: readonly Level[], level: Level, floor: Level): boolean {
  return scale.indexOf(level) >= scale.indexOf(floor);
}

export function highest<Level>(scale: readonly Level[], levels: readonly (Level | undefined)[]): Level | undefined {
  return scale.findLast((level) => levels.includes(level));
}
