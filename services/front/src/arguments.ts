import type { JsonObject } from "@headgate/engine";
import type { Sealed } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import { stringify } from "safe-stable-stringify";
import type { LongInteger } from "./http/json-outline.ts";
import { limits } from "./limits.ts";
import { Refusal } from "./refusal.ts";

/** `canonical` is the RFC 8785 form, which key order and spacing do not change. It is what is stored and approved. */
export type Arguments = { readonly values: JsonObject; readonly canonical: Buffer };

/**
 * The arguments in one member of a body. RFC 8785 would round an integer past 2^53, and an approval for one 64-bit id
 * would then serve for its neighbours, so those keep their digits.
 */
export function argumentsIn(member: string, values: JsonObject, inBody: readonly LongInteger[] | null): Arguments {
  const longIntegers = inBody?.filter(({ path }) => path[0] === member) ?? [];
  const exact = longIntegers.length === 0 ? values : structuredClone(values);
  for (const { path, digits } of longIntegers) {
    const parent = path.slice(1, -1).reduce((inner: object, step) => Reflect.get(inner, step), exact);
    Reflect.set(parent, path.at(-1) ?? "", BigInt(digits));
  }
  const canonical = Buffer.from(stringify(exact));
  if (canonical.length > limits.argumentsBytesMax) {
    throw new Refusal(413, `${member} is larger than ${limits.argumentsBytesMax} bytes as canonical JSON`);
  }
  return { values, canonical };
}

export function sealArguments(sealer: Sealer, tenant: string, canonical: Buffer): { sealed: Sealed; digest: string } {
  return { sealed: sealer.seal(tenant, canonical), digest: sealer.digest(`arguments ${tenant}`, canonical) };
}
