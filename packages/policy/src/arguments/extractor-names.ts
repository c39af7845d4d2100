/**
 * The extractors that a condition's `as` can name. Each turns an argument into the links, hosts, file paths or parts of
 * a shell command that are in it.
 */

export const EXTRACTOR_NAMES = [
  "links",
  "hosts",
  "paths",
  "credential_files",
  "credential_globs",
  "shell_programs",
  "shell_network_programs",
  "shell_reads",
  "shell_credentials",
  "shell_uploads",
  "shell_writes",
] as const;

/** A value of `as`. */
export type ExtractorName = (typeof EXTRACTOR_NAMES)[number];

/** What an extractor found. The domain operators read the values as if they were under the argument `key`. */
export type Extracted = { readonly key: string; readonly values: readonly string[]; readonly isUnreadable: boolean };
