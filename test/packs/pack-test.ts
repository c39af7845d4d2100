/** The test that every pack gets against its real servers. */
import { expect, test } from "vitest";
import { makePolicy } from "../../apps/cli/src/packs/making.ts";
import { loadPack } from "../../apps/cli/src/packs/pack.ts";
import { findGaps, NO_GAPS, type Review } from "./gaps.ts";
import { listTools, type Server } from "./servers.ts";

export const INSTALL_MS = 900_000;
const SAMPLES = {
  words: "sample",
  domains: "example.org",
  repositories: "acme/site",
  folders: "/srv",
  projects: "SUP",
};

/** Every setting has a value, since an entry that uses an empty one is left out. */
async function policyOf(pack: string) {
  const { settings } = await loadPack(pack, ".");
  const set = Object.fromEntries(Object.entries(settings).map(([name, { kind }]) => [name, [SAMPLES[kind]]]));
  return (await makePolicy({ domain: ["example.com"], pack: [pack], set }, ".")).policy;
}

/** Declares the test that checks a pack against the tools of its real servers. */
export function testPack(pack: string, servers: readonly Server[], review: Review): void {
  test(`the ${pack} pack accounts for every tool and argument of its servers`, { timeout: INSTALL_MS }, async () => {
    const lists = await Promise.all(servers.map(listTools));
    for (const tools of lists) expect(tools).not.toStrictEqual([]);
    expect(findGaps(await policyOf(pack), lists.flat(), review)).toStrictEqual(NO_GAPS);
  });
}
