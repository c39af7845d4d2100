/** `headgate keys`: issues, lists and revokes API keys. */

import { type Command, Option } from "@commander-js/extra-typings";
import { printJson, printLines, printNote } from "@headgate/common/terminal";
import { KEY_SCOPES } from "@headgate/schemas";
import { z } from "zod";
import { anything, request, segment } from "../api.ts";
import { printColumns, timeOf } from "../print.ts";
import { addList } from "./collections.ts";

const KEYS = "/v1/tenant/me/keys";

const Key = z.looseObject({
  key_id: z.string(),
  name: z.string(),
  scope: z.string(),
  agent_id: z.string().nullable(),
  created_at: z.number(),
  revoked_at: z.number().nullable(),
});

export function addKeys(program: Command): void {
  const keys = program.command("keys").description("issue, list and revoke API keys");

  keys
    .command("create")
    .description("issue a key, and print its secret this once")
    .addOption(new Option("--scope <scope>", "what the key may do").choices(KEY_SCOPES).default("runtime"))
    .option("--name <name>", "what or whom the key is for")
    .option("--agent <id>", "the only agent that this runtime key may speak for")
    .option("--json", "print the server's answer")
    .action(async ({ scope, name, agent, json }) => {
      const body = { scope, name: name ?? agent, agent_id: agent };
      const issued = await request(Key.extend({ key: z.string() }), "POST", KEYS, body);
      if (json) return printJson(issued);
      printNote(`Issued ${issued.key_id}, with scope ${scope}. Its secret is not shown again:`);
      printLines([issued.key]);
    });

  addList(keys, "list the tenant's keys", KEYS, z.looseObject({ keys: z.array(Key) }), (answer) =>
    printColumns(answer.keys, {
      ID: (key) => key.key_id,
      SCOPE: (key) => key.scope,
      NAME: (key) => key.name,
      AGENT: (key) => key.agent_id,
      CREATED: (key) => timeOf(key.created_at),
      REVOKED: (key) => (key.revoked_at === null ? null : timeOf(key.revoked_at)),
    }),
  );

  keys
    .command("revoke")
    .description("revoke a key, on every server at once")
    .argument("<id>", "as `keys list` shows it, not the secret")
    .action(async (id) => {
      // A URL ends up in logs, so a secret given by mistake must not be sent in one.
      if (!/^key_[0-9a-f]+$/.test(id)) throw new Error("that is not a key's id: find it with `headgate keys list`");
      await request(anything, "DELETE", `${KEYS}/${segment(id)}`);
      printLines([`Revoked ${id}.`]);
    });
}
