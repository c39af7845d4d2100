import type { JsonObject } from "@headgate/engine";
import type { Sealed } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import { stringify } from "safe-stable-stringify";
import { limits } from "./limits.ts";
import { Refusal } from "./refusal.ts";

/** The digest is of the RFC 8785 form, so key order and spacing do not change it. The order of keys is not kept. */
export function sealArguments(sealer: Sealer, tenant: string, args: JsonObject): { sealed: Sealed; digest: string } {
  const canonical = Buffer.from(stringify(args));
  if (canonical.length > limits.argumentsBytesMax) {
    throw new Refusal(413, `tool_params is larger than ${limits.argumentsBytesMax} bytes as canonical JSON`);
  }
  return { sealed: sealer.seal(tenant, canonical), digest: sealer.digest(`arguments ${tenant}`, canonical) };
}
