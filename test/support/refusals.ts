import { type Environment, headgate, urlOf } from "./process.ts";

/** What a server says as it refuses to start. One that starts is stopped, and gives "it started". */
export async function startFailure(env: Environment, ...args: string[]) {
  const server = headgate(["serve", ...args], env);
  const hasStarted = await urlOf(server).then(Boolean, () => false);
  const { code, stderr } = await server.stop();
  return hasStarted ? "it started" : `${code} ${stderr}`;
}

/** The doctor's exit code, and a line for each finding that is not OK, but for those about the tests' own API keys. */
export async function diagnosis(env: Environment, ...args: string[]) {
  const { code, stdout, stderr } = await headgate(["doctor", "--json", ...args], env).exited;
  if (!stdout) throw new Error(stderr);
  const troubles = JSON.parse(stdout).findings.filter(({ status, check }) => status !== "ok" && check !== "api-keys");
  return [code, ...troubles.map(({ status, check, found }) => `${status} ${check}: ${found}`)].join("\n");
}
