/** Indents JSON without parsing it. */

/** Deeper values stay on one line, so that the indentation cannot outgrow the text. */
const LEVELS_MAX = 8;

/** Lays compact JSON out on lines. Parsing it would round a 64-bit id to a different one. */
export function jsonLines(json: string): string[] {
  const lines: string[] = [];
  let [depth, start, line] = [0, 0, ""];
  const breakBefore = (at: number, level: number): void => {
    lines.push(line + json.slice(start, at));
    [start, line] = [at, "  ".repeat(level)];
  };
  for (let at = 0; at < json.length; at++) {
    const character = json.charAt(at);
    if (character === '"') {
      for (at++; at < json.length && json[at] !== '"'; at++) if (json[at] === "\\") at++;
    } else if (character === ":") {
      [line, start] = [`${line}${json.slice(start, at)}: `, at + 1];
    } else if (json.startsWith("[]", at) || json.startsWith("{}", at)) {
      at++;
    } else if ("[{,".includes(character)) {
      if (character !== ",") depth++;
      if (depth <= LEVELS_MAX) breakBefore(at + 1, depth);
    } else if ("]}".includes(character) && --depth < LEVELS_MAX) {
      breakBefore(at, depth);
    }
  }
  breakBefore(json.length, 0);
  return lines;
}
