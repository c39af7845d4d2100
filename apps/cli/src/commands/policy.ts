/** `headgate policy`: validates, saves, shows and restores policies. */

import type { Command } from "@commander-js/extra-typings";
import { printJson, printLines, printTable } from "@headgate/common/terminal";
import { starterPolicy } from "@headgate/policy";
import { quoteAmbiguousText } from "@headgate/policy/file";
import { Document } from "yaml";
import { z } from "zod";
import { FLOW_CONTROL, request } from "../api.ts";
import { printWarnings, readPolicyFile } from "../policy-file.ts";
import { printYaml, timeOf } from "../print.ts";
import { wholeNumber } from "../whole-number.ts";
import { addPolicySuggest } from "./policy-suggest.ts";
import { addPolicyTest } from "./policy-test.ts";

const POLICY = `${FLOW_CONTROL}/policy`;
const FILE = "JSON or YAML; - reads standard input";
const VERSION = "as `policy versions` lists it";
const Saved = z.object({ version: z.number(), note: z.string(), warnings: z.array(z.string()).default([]) });
const Stored = z.object({ policy: z.unknown(), typos: z.array(z.string()).default([]) });

export function addPolicy(program: Command): void {
  const policy = program.command("policy").description("read, check and change the flow policy");

  policy
    .command("get")
    .description("print the saved policy, or an earlier version")
    .argument("[version]", VERSION, wholeNumber("A version"))
    .option("--yaml", "print YAML, not JSON")
    .action(async (version, options) => {
      const path = version === undefined ? POLICY : `${POLICY}/versions/${version}`;
      const answer = await request(Stored, "GET", path);
      printWarnings(answer.typos);
      if (answer.policy !== null) return printPolicy(answer.policy, options);
      if (version !== undefined) throw new Error(`version ${version} removed the policy`);
      throw new Error("no policy is saved. To begin: headgate policy template");
    });

  policy
    .command("put")
    .description("save a policy; it holds from the next call")
    .argument("<file>", FILE)
    .action(async (file) => printSaved(await request(Saved, "PUT", POLICY, await readPolicyFile(file))));

  policy
    .command("delete")
    .description("remove the policy, so that no flow is judged; rollback brings it back")
    .action(async () => {
      const { deleted } = await request(z.object({ deleted: z.boolean() }), "DELETE", POLICY);
      console.log(deleted ? "The policy is removed." : "No policy was saved.");
    });

  policy
    .command("validate")
    .description("list every error and warning in a policy, with no server")
    .argument("<file>", FILE)
    .option("--json", "print the policy with its defaults filled in")
    .action(async (file, { json }) => {
      const valid = await readPolicyFile(file);
      const counts = `apps: ${Object.keys(valid.apps).length}, exposure rules: ${valid.exposure_rules.length}, rules: ${valid.rules.length}`;
      if (json) printJson(valid);
      else console.log(`The policy is valid (mode: ${valid.mode}, ${counts}).`);
    });

  addPolicyTest(policy);
  addPolicySuggest(policy);

  policy
    .command("template")
    .description("print the starter policy, with no server")
    .option("--yaml", "print YAML, not JSON")
    .action((options) => printPolicy(starterPolicy, options));

  policy
    .command("versions")
    .description("list the latest versions")
    .action(async () => {
      const Version = z.object({
        version: z.number(),
        saved_at: z.number(),
        key_id: z.string().nullable(),
        deleted: z.boolean(),
        restored_from: z.number().nullable(),
      });
      const { versions } = await request(z.object({ versions: z.array(Version) }), "GET", `${POLICY}/versions`);
      const rows = versions.map(({ version, saved_at, key_id, deleted, restored_from }) => {
        const what = deleted ? "deleted" : restored_from === null ? "saved" : `restored ${restored_from}`;
        return [String(version), timeOf(saved_at), key_id ?? "", what];
      });
      printTable(["VERSION", "AT", "KEY", "CHANGE"], rows);
    });

  policy
    .command("rollback")
    .description("save an earlier version again")
    .argument("<version>", VERSION, wholeNumber("A version"))
    .action(async (version) => {
      const saved = await request(Saved, "POST", `${POLICY}/rollback`, { version });
      printWarnings(saved.warnings);
      printSaved(saved);
    });
}

function printPolicy(policy: unknown, { yaml }: { yaml?: true }): void {
  if (yaml) {
    const document = new Document(policy);
    quoteAmbiguousText(document);
    printYaml(document.contents);
  } else {
    printJson(policy);
  }
}

function printSaved({ version, note }: z.infer<typeof Saved>): void {
  printLines([`Version ${version}. ${note}`]);
}
