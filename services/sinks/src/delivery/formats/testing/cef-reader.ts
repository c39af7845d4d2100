/** A strict parser of syslog messages with CEF bodies. */

import parseSyslog from "nsyslog-parser";

const HEADER =
  /^<\d{1,3}>1 \S+ [!-~]{1,255} [!-~]{1,48} [!-~]{1,128} [!-~]{1,32} - CEF:0(?:\|(?:[^\\|]|\\[\\|])*){6}\|/;
const PAIR = /(\w+)=((?:[^\\=]|\\[\\=nr])*?)(?: (?=\w+=)|$)/gy;
const UNESCAPED = { n: "\n", r: "\r", "\\": "\\", "=": "=" };

/**
 * The headers as nsyslog-parser reads them. It ignores CEF's escapes, so the extension is read here, by the standard's
 * grammar. Bad UTF-8, a control character, a broken escape, a bare `=` or a repeated key is an error.
 */
export function readSyslog(bytes: Buffer) {
  const line = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  if (/[\p{Cc}\u2028\u2029]/u.test(line)) throw new Error("a control character");
  const header = HEADER.exec(line)?.[0];
  if (header === undefined) throw new Error("a bad header");

  const extension = line.slice(header.length);
  const pairs = [...extension.matchAll(PAIR)];
  if (pairs.map(([whole]) => whole).join("") !== extension) throw new Error("a bad extension");
  const fields = Object.fromEntries(
    pairs.map(([, key, value]) => [key, value.replace(/\\(.)/g, (_, character) => UNESCAPED[character])]),
  );
  if (Object.keys(fields).length < pairs.length) throw new Error("a repeated key");

  const { facilityval, level, ts, host, appName, messageid, cef } = parseSyslog(line);
  const { extension: _, ...cefHeader } = cef;
  return { header: { facility: facilityval, level, time: ts, host, appName, messageid, ...cefHeader }, fields };
}
