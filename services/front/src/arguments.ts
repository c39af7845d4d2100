import type { JsonObject } from "@headgate/engine";
import type { Sealed } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import { stringify } from "safe-stable-stringify";

/** The digest is of the RFC 8785 form, so key order and spacing do not change it. The order of keys is not kept. */
export function sealArguments(sealer: Sealer, tenant: string, args: JsonObject): { sealed: Sealed; digest: string } {
  const canonical = Buffer.from(stringify(args));
  return { sealed: sealer.seal(tenant, canonical), digest: sealer.digest(`arguments ${tenant}`, canonical) };
}
