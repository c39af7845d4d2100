/** Masks an output as the policy asks. The masked output is what is recorded, so the log never holds the values. */
import type { MaskingOrder } from "@headgate/dlp/masking";
import { PLACEHOLDER } from "@headgate/dlp/placeholder";
import { asksForMasking, type PolicyInForce } from "@headgate/engine";
import type { Masking, TagPattern, ToolUse } from "@headgate/schemas";
import { limits } from "../limits.ts";
import type { Front } from "../parts.ts";
import { type Arguments, maskingAskedOf } from "./arguments.ts";

export type OutputShape = MaskingOrder["shape"];

export type OutputToMask = {
  readonly use: Pick<ToolUse, "tool" | "route">;
  /** Null if the output came without them, and every entry for its tool then applies. */
  readonly arguments: () => Arguments | null;
  readonly json: string;
  readonly shape: OutputShape;
  readonly patterns: readonly TagPattern[];
};

/** What the model gets in place of an output, and a sentence that tells it so. */
export type Replacement = { readonly json: string; readonly notice: string };

/** `replacement` is null if masking failed, or found nothing to replace. */
export type Masked = { readonly masking: Masking; readonly replacement: Replacement | null };

const NOTICE =
  `Headgate has replaced sensitive values in this output with ${PLACEHOLDER}. The real values are unchanged, ` +
  "and programs can still use them. Never write a placeholder back. To change a file, edit or add single lines.";

/** Null if the policy asks for no masking of this output. */
export async function maskOutput(
  front: Front,
  tenant: string,
  policy: PolicyInForce,
  { use, json, shape, patterns, ...output }: OutputToMask,
): Promise<Masked | null> {
  if (!policy.active || !asksForMasking(policy.active.place(use.tool, use.route))) return null;
  const asked = await maskingAskedOf(front, tenant, { use, arguments: output.arguments() }, policy);
  if (!asked) return null;
  const bytes = Buffer.byteLength(json);
  if (bytes > limits.maskedBytesMax) return failed(`the output is larger than ${limits.maskedBytesMax} bytes`);
  try {
    const task = { json, order: { ...asked, patterns, shape } };
    const { json: masked, ...masking } = await front.threads.run("mask", task, { tenant, bytes });
    const isReplaced = masking.values !== null || masking.findings.some(({ count }) => count > 0);
    return { masking, replacement: isReplaced ? { json: masked, notice: NOTICE } : null };
  } catch (err) {
    front.logger.error({ err, tenant, tool: use.tool }, "an output could not be masked, so its labels stand");
    return failed("the output could not be read");
  }
}

function failed(failure: string): Masked {
  return { masking: { values: null, findings: [], originalTags: [], failure }, replacement: null };
}
