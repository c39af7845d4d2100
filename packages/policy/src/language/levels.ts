// Each scale is listed lowest first.
export const CLASSIFICATIONS = ["public", "internal", "confidential", "restricted"] as const;
export const EXPOSURES = ["internal", "external", "unknown", "public"] as const;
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
