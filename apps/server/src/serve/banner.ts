/** The text that a server prints once it is ready: its first keys, and what to do next. */

import type { FirstKey, FirstKeys } from "@headgate/front";

export function describeKeys(keys: FirstKeys): string {
  const isShown = Object.values(keys).some(({ kind }) => kind === "generated");
  return [
    `  Admin key:    ${describeKey(keys.admin, "HEADGATE_ADMIN_KEY")}`,
    `  Runtime key:  ${describeKey(keys.runtime, "HEADGATE_RUNTIME_KEY")}`,
    ...(isShown ? ["  Keep these keys: only their digests are stored, so they cannot be shown again."] : []),
  ].join("\n");
}

function describeKey(key: FirstKey, variable: string): string {
  switch (key.kind) {
    case "generated":
      return key.secret;
    case "given":
      return `the one in ${variable}`;
    case "given-but-revoked":
      return `the one in ${variable} was revoked, and stays so. Set it to a new one.`;
    case "issued-earlier":
      return `as issued earlier. If it is lost, start with a new one in ${variable}.`;
  }
}

export function describeNextSteps(url: string, { admin }: FirstKeys, isCheckout: boolean): string {
  const key =
    admin.kind === "generated" ? admin.secret : admin.kind === "given" ? '"$HEADGATE_ADMIN_KEY"' : "YOUR_ADMIN_KEY";
  const command = isCheckout ? "npm run -s headgate --" : "headgate";
  return `
Open ${url}/ in a browser, and sign in with the admin key. Or, in another terminal:
  export HEADGATE_URL=${url} HEADGATE_KEY=${key}
  ${command} demo
  ${command} policy template --yaml > policy.yaml
  ${command} policy put policy.yaml
  ${command} agents register my-agent --tools '*'
The API is described at ${url}/openapi.json
`;
}
