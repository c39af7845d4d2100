import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readPolicyFile } from "./policy-file.ts";

test("each error in a policy file begins with its line", async () => {
  const folder = mkdtempSync(join(tmpdir(), "headgate-policy-file-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "policy.yaml");
  writeFileSync(path, "# Ours\nenabled: 7\napps:\n  crm:\n    tools: crm_*\n    untrusted: 1\n");
  await expect(readPolicyFile(path)).rejects.toMatchObject({
    details: [
      "line 2: enabled: must be true or false (got 7)",
      "line 6: apps.crm.untrusted: must be true or false (got 1)",
    ],
  });
});
