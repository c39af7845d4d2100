export const CHECK = "/v1/shield/tool/check";

/** For a POSIX shell, in which nothing is special between single quotes but the quote itself. */
function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** With no key, the command takes one from the environment. */
export function curlOf(serverUrl: string, key: string | null, call: object): string {
  return [
    `curl ${quoted(serverUrl + CHECK)}`,
    `-H ${key === null ? '"X-API-Key: $HEADGATE_KEY"' : quoted(`X-API-Key: ${key}`)}`,
    `-d ${quoted(JSON.stringify(call))}`,
  ].join(" \\\n  ");
}
