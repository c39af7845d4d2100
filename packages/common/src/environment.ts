/** Compose files and shells often set a variable to nothing, or leave a line ending on it. */
export function presentVariables(environment: NodeJS.ProcessEnv): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(environment).map(([name, value]) => [name, value?.trim() || undefined]));
}
