const [QUOTE, BACKSLASH, COLON, COMMA] = [0x22, 0x5c, 0x3a, 0x2c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** Whether the text nests deeper than that. It is asked before parsing, so the text may be anything. */
export function nestsDeeperThan(json: string, depthMax: number): boolean {
  let depth = 0;
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at);
    else depth += depthChange(code);
    if (depth > depthMax) return true;
  }
  return false;
}

/**
 * The text of one member of a valid JSON object, exactly as it was sent. Parsing and printing it again would round
 * long numbers: a 19-digit card would be missed, and a 64-bit id would come back as another.
 */
export function memberText(json: string, name: string): string | undefined {
  let [depth, keyStart, valueStart] = [0, 0, 0];
  let isWanted = false;
  let found: string | undefined;
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) {
      keyStart = at;
      at = endOfString(json, at);
    } else if (depth === 1 && code === COLON) {
      [isWanted, valueStart] = [JSON.parse(json.slice(keyStart, at)) === name, at + 1];
    } else if (depth === 1 && (code === COMMA || code === CLOSE_OBJECT)) {
      if (isWanted) found = json.slice(valueStart, at).trim();
    } else {
      depth += depthChange(code);
    }
  }
  return found;
}

function depthChange(code: number): number {
  if (code === OPEN_LIST || code === OPEN_OBJECT) return 1;
  return code === CLOSE_LIST || code === CLOSE_OBJECT ? -1 : 0;
}

function endOfString(json: string, start: number): number {
  for (let at = json.indexOf('"', start + 1); at !== -1; at = json.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (json.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return json.length;
}
