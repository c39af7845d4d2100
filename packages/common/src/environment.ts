/** Reads environment variables. */

/**
 * The variables, trimmed, with empty ones taken as unset. Compose files and shells often leave one empty or with a line
 * ending.
 */
export function presentVariables(environment: NodeJS.ProcessEnv): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(environment).map(([name, value]) => [name, value?.trim() || undefined]));
}
