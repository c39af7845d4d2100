/** Builds the curl command that the first steps offer for a test call. */

export const CHECK = "/v1/shield/tool/check";

/** Quotes text for a POSIX shell, where only the quote itself is special between single quotes. */
function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Builds the command. If `key` is null, the command reads the key from HEADGATE_KEY. */
export function buildCurlCommand(serverUrl: string, key: string | null, call: object): string {
  return [
    `curl ${shellQuote(serverUrl + CHECK)}`,
    `-H ${key === null ? '"X-API-Key: $HEADGATE_KEY"' : shellQuote(`X-API-Key: ${key}`)}`,
    `-d ${shellQuote(JSON.stringify(call))}`,
  ].join(" \\\n  ");
}
