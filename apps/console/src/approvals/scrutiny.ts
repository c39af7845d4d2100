/** Inspects the arguments of a held call for anything that could mislead its approver. */

import { type Host, hostsIn, isSuspect } from "./hosts.ts";
import { keysOf, type Leaf, leavesOf } from "./leaves.ts";
import { hidesCharacters, piecesOf } from "./pieces.ts";

/** What an approver is warned about. It covers all of the arguments, even those that are not yet shown on the page. */
export type Scrutiny = {
  readonly leaves: readonly Leaf[];
  readonly hosts: readonly Host[];
  readonly hasAllHosts: boolean;
  readonly suspectHosts: number;
  readonly hiddenPlaces: number;
  readonly paddedPlaces: number;
};

export function scrutinize(json: string, resource: string | null, policyDomains: readonly string[]): Scrutiny {
  const leaves = json === "{}" ? [] : leavesOf(json);
  const values = leaves.filter(({ isString }) => isString).map(({ text }) => text);
  const texts = [resource ?? "", ...values, ...keysOf(leaves)];
  let [hiddenPlaces, paddedPlaces] = [0, 0];
  for (const text of texts) {
    for (const piece of piecesOf(text)) {
      if (hidesCharacters(piece)) hiddenPlaces++;
      else if (piece.kind !== "plain") paddedPlaces++;
    }
  }
  const { hosts, isComplete } = hostsIn(texts, policyDomains);
  const suspectHosts = hosts.filter(isSuspect).length;
  return { leaves, hosts, hasAllHosts: isComplete, suspectHosts, hiddenPlaces, paddedPlaces };
}
