import { randomBytes } from "node:crypto";
import type { JsonObject } from "@headgate/engine";
import type { Sealed } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import { stringify } from "safe-stable-stringify";
import type { ArgumentMember, ArgumentTexts } from "./http/body-reading.ts";
import { quoteLongIntegers } from "./http/json-outline.ts";
import { limits } from "./limits.ts";
import { Refusal } from "./refusal.ts";

/** `canonical` is the RFC 8785 form, which key order and spacing do not change. It is what is stored and approved. */
export type Arguments = { readonly values: JsonObject; readonly canonical: Buffer };

/** The arguments in one member of a body. */
export function argumentsIn(member: ArgumentMember, values: JsonObject, texts: ArgumentTexts | null): Arguments {
  const text = texts?.[member];
  const canonical = Buffer.from(text === undefined ? stringify(values) : withExactIntegers(text));
  if (canonical.length > limits.argumentsBytesMax) {
    throw new Refusal(413, `${member} is larger than ${limits.argumentsBytesMax} bytes as canonical JSON`);
  }
  return { values, canonical };
}

/** RFC 8785 would round an integer past 2^53, and an approval for one 64-bit id would then serve for its neighbours. */
function withExactIntegers(json: string): string {
  const mark = randomBytes(12).toString("base64url");
  const marked: JsonObject = JSON.parse(quoteLongIntegers(json, mark));
  return stringify(marked).replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1");
}

export function sealArguments(sealer: Sealer, tenant: string, canonical: Buffer): { sealed: Sealed; digest: string } {
  return { sealed: sealer.seal(tenant, canonical), digest: sealer.digest(`arguments ${tenant}`, canonical) };
}
