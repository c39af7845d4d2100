/** Compares the names of arguments as leniently as tool servers do. */

/**
 * The spelling by which arguments' names are compared. Tool servers accept `shareWith`, `share-with` or `SHARE_WITH` for
 * `share_with`. Going through upper case also folds the letters that only some languages take for ASCII ones, as `ſ`.
 */
export function foldName(name: string): string {
  return /^[a-z\d]*$/.test(name) ? name : name.replace(/[_-]+/g, "").toUpperCase().toLowerCase();
}
