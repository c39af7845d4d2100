/** Finds the stored items, such as files or pages, that a call or an output names. */

import type { ItemNames } from "@headgate/schemas";
import type { CallReader } from "../arguments/call-reader.ts";
import { resolvePath } from "../arguments/file-path.ts";
import { valuePathsOf } from "../language/condition.ts";
import type { ItemNameSelector } from "../language/selectors.ts";
import { provenanceLimits } from "./limits.ts";
import type { Fingerprint } from "./terms.ts";

const NAME_CHARS_MAX = 4096;

/** A name that starts at the root, a drive, the home folder or a parent folder does not lie in the current folder. */
const OUTSIDE_CURRENT = /^(?:[/~]|\.\.?$|\.\.\/|[a-z]:)/;
const PARENT_FOLDERS = /^(?:\.\.\/)+/;
const HOME_FOLDER = /^(?:(?:[a-z]:)?\/(?:home|users)\/[^/]+|\/root)(?=\/.)/;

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
  return OUTSIDE_CURRENT.test(name) || known.has(".") ? found : [...found, "."];
}

/** The items that a name stands for. Nobody knows where `../a.md` leads, so it also counts as the relative name `a.md`. */
export function itemsNamedBy(written: string): string[] {
  const name = itemName(written);
  return [...new Set([name, name.replace(PARENT_FOLDERS, "")])];
}

/** The relative names that could mean the same item: `/home/ann/a.md` has `home/ann/a.md`, `ann/a.md`, `a.md` and `~/a.md`. */
function relativeNamesOf(name: string): string[] {
  if (!OUTSIDE_CURRENT.test(name)) return [];
  const endings = Array.from(name.matchAll(/\/(?=.)/gs), ({ index }) => name.slice(index + 1));
  return HOME_FOLDER.test(name) ? [...endings, name.replace(HOME_FOLDER, "~")] : endings;
}

/**
 * The fingerprints of the items that a `stores` entry selects, and of the folders above them.
 *
 * Nobody knows which folder a tool resolves a relative name against, so that name counts as any absolute name that ends
 * with it. For this, the endings of an absolute name are listed among its folders: an item shares labels with its
 * folders, and not with other items in them, so `/a/x` and `/b/x` each match `x` but never each other.
 */
export function namesIn(entry: ItemNameSelector, reader: CallReader, fingerprint: Fingerprint): ItemNames {
  const found = valuePathsOf(entry).map((selector) => reader.read(selector));
  const written = found.flatMap(({ texts }) => texts).filter((text) => text.trim() !== "");
  const [items, folders, endings] = [new Set<string>(), new Set<string>(), new Set<string>()];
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
    const newItems = itemsNamedBy(text).filter((each) => !items.has(each));
    const newEndings = items.has(name) ? [] : relativeNamesOf(name).filter((each) => !endings.has(each));
    if (
      items.size + folders.size + newItems.length + above.length > provenanceLimits.itemsPerCallMax ||
      endings.size + newEndings.length > provenanceLimits.relativeNamesPerCallMax
    ) {
      gap = "too_many";
      break;
    }
    for (const item of newItems) items.add(item);
    for (const ending of newEndings) endings.add(ending);
    for (const folder of above) folders.add(folder);
  }
  const fingerprintsOf = (names: ReadonlySet<string>) => Array.from(names, (name) => fingerprint(name));
  return {
    entryDigest: entry.entryDigest,
    items: fingerprintsOf(items),
    folders: fingerprintsOf(new Set([...folders, ...endings])),
    gap,
  };
}
