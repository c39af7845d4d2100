/** Finds the stored items, such as files or pages, that a call or an output names. */

import type { ItemNames } from "@headgate/schemas";
import { resolvePath } from "../arguments/file-path.ts";
import type { Subject } from "../arguments/subject.ts";
import { selectorsOf } from "../language/condition.ts";
import type { NameQuestion } from "../language/watch.ts";
import { provenanceLimits } from "./limits.ts";
import type { Fingerprint } from "./terms.ts";

const NAME_CHARS_MAX = 4096;

/** An item's name in the one spelling by which it is compared: a normalised path in lower case. */
export function itemName(written: string): string {
  return resolvePath(written, undefined).toLowerCase();
}

/** The folders above a name that are not yet known, nearest first. Every folder above a known one is known too. */
function newFoldersAbove(name: string, known: ReadonlySet<string>): string[] {
  const found: string[] = [];
  for (
    let end = name.lastIndexOf("/");
    end >= 0 && name !== "/";
    end = end === 0 ? -1 : name.lastIndexOf("/", end - 1)
  ) {
    const folder = name.slice(0, end) || "/";
    if (known.has(folder)) return found;
    found.push(folder);
  }
  const isInCurrent = !/^(?:[/~]|\.\.?$|\.\.\/|[a-z]:)/.test(name);
  return isInCurrent && !known.has(".") ? [...found, "."] : found;
}

/** The fingerprints of the items that a `stores` entry selects, and of the folders above them. */
export function namesIn(entry: NameQuestion, subject: Subject, fingerprint: Fingerprint): ItemNames {
  const found = selectorsOf(entry).map((selector) => subject.read(selector));
  const written = found.flatMap(({ texts }) => texts).filter((text) => text.trim() !== "");
  const [items, folders] = [new Set<string>(), new Set<string>()];
  // An entry with no path reads the whole store, as does one whose names cannot be read.
  const isWholeStore = found.length === 0 || found.some(({ isUnreadable }) => isUnreadable);
  let gap: ItemNames["gap"] = isWholeStore ? "unreadable" : "none";
  for (const text of new Set(written)) {
    if (text.length > NAME_CHARS_MAX) {
      gap = "too_many";
      continue;
    }
    const name = itemName(text);
    const above = newFoldersAbove(name, folders);
    const added = above.length + Number(!items.has(name));
    if (items.size + folders.size + added > provenanceLimits.itemsPerCallMax) {
      gap = "too_many";
      break;
    }
    items.add(name);
    for (const folder of above) folders.add(folder);
  }
  const fingerprintsOf = (names: ReadonlySet<string>) => Array.from(names, (name) => fingerprint(name));
  return { entryDigest: entry.entryDigest, items: fingerprintsOf(items), folders: fingerprintsOf(folders), gap };
}
