import { expect, test } from "vitest";
import { enforcementGap } from "./enforcement-gap.ts";

const ENFORCING = { configured: true, enforced: true, globally_disabled: false, policy: { mode: "enforce" } };
const NONE = { configured: false, enforced: false, policy: null };

test.each([
  [{}, "enforce", null],
  [NONE, "enforce", "No rule is enforced. No policy is saved."],
  [{ enforced: false, policy: { enabled: false } }, "enforce", "No rule is enforced. The policy is disabled."],
  [{ enforced: false }, "enforce", "No rule is enforced. The policy has no enabled rule."],
  [
    { enforced: false, globally_disabled: true },
    "enforce",
    "No rule is enforced. The server runs with SHIELD_XFLOW off.",
  ],
  [
    { enforced: false, policy: null, errors: ["x"] },
    "enforce",
    "Every call is blocked. This release cannot read the saved policy.",
  ],
  [
    { policy: { mode: "monitor" } },
    "monitor",
    "Nothing is enforced. The policy is in monitor mode, so it only reports. The tenant is in monitor mode, so every call goes ahead.",
  ],
])("the notice for %j, with the tenant set to %s", (changes, mode, text) => {
  const gap = enforcementGap({ saved: { ...ENFORCING, ...changes }, tenant: { mode } });
  expect(gap && [gap.headline, ...gap.reasons].join(" ")).toBe(text);
});
