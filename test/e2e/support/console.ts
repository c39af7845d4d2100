import assert from "node:assert/strict";

/** Fetches the console's page and each file that it leads to, and gives their answers by address. */
export async function loadConsole(url: string) {
  const files = new Map<string, { headers: Headers; text: string }>();
  const addresses = new Set([`${url}/`]);
  for (const address of addresses) {
    const response = await fetch(address);
    assert.equal(response.status, 200, `${address} is not served`);
    const text = await response.text();
    files.set(address, { headers: response.headers, text });
    // The build puts a hash of eight characters in each name.
    for (const [path] of text.matchAll(/\.\/[\w/.-]+-[\w-]{8}\.(?:js|css|svg|woff2)\b/g))
      addresses.add(new URL(path, address).href);
  }
  return files;
}
