// Prints the scan's speed by shape and size: npx tsx packages/dlp/src/testing/bench.ts [--against FILE] [SHAPE…]
// FILE is the scan.ts of another version. The two then run in turn, and are compared by the CPU time that they take.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { scan } from "../scan.ts";
import { base64, generated } from "./outputs.ts";

const SIZES_MB = [1, 10, 30];
const RUNS = 3;
const COMPARED_SIZE_MB = 3;
const COMPARED_RUNS = 9;
/** Every output ends in this, so that a scan which stopped early cannot pass for a fast one. */
const FINDING = "536-90-4399";

type Piece = (index: number) => string;
type Shape = { build: (chars: number) => string; patterns?: { tag: string; pattern: string }[] };

function fill(chars: number, piece: Piece): string {
  const pieces: string[] = [];
  for (let length = 0; length < chars; length += pieces.at(-1)?.length ?? 0) pieces.push(piece(pieces.length));
  return pieces.join("");
}

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
const text = (piece: Piece) => (chars: number) => `"${fill(chars, (index) => escaped(piece(index)))}"`;
const list = (piece: Piece) => (chars: number) => `[${fill(chars, (index) => `${piece(index)},`)}0]`;

const sentence: Piece = (index) =>
  `In week ${index} the team closed most of its tickets, and the review moved to Tuesday: the numbers look fine. `;
const prose = text((index) => sentence(index) + (index % 4 === 0 ? "\n\n" : ""));
const issue: Piece = (index) =>
  JSON.stringify({
    id: index,
    node_id: generated(20, index),
    title: `Export ${index} times out`,
    url: `https://api.acme.com/repos/acme/site/issues/${index}`,
    user: { login: "ann", email: "ann@acme.com" },
    labels: [{ name: "bug" }],
    created_at: "2026-03-09T10:00:00Z",
    body: sentence(index),
  });
const TERMINAL_LINES: Piece[] = [
  (index) => `$ docker run --rm -p 8080:80 -v ./data:/data shop:${index} --verbose`,
  (index) => `\x1b[32m✓\x1b[39m src/orders/export.test.ts \x1b[2m(${index % 90} tests)\x1b[22m 12ms`,
  (index) =>
    `\x1b[35msrc/login.ts\x1b[m:\x1b[32m${index % 900}\x1b[m:  const \x1b[01;31mtoken\x1b[m = await read(user);`,
  (index) => `web-1  | 2026-03-09T10:00:00Z GET /orders/${index} 200 in 3 ms`,
  (index) => `+  if (rows.length > ${index % 90}) return rows.slice(0, limit);`,
  (index) => `-rw-r--r-- 1 ann staff ${index % 9000} Mar  9 10:00 notes.md`,
];
const nested = (json: string, depth: number): string =>
  depth === 0 ? json : nested(JSON.stringify([json]), depth - 1);

const SHAPES: Record<string, Shape> = {
  json: { build: list(issue) },
  "json-10-patterns": {
    build: list(issue),
    patterns: Array.from({ length: 10 }, (_, index) => ({ tag: `t${index}`, pattern: `(?i)\\bM${index}-\\d{8}\\b` })),
  },
  prose: { build: prose },
  csv: { build: text((index) => (index === 0 ? "id,name,date,total\n" : `${index},Blue Door,2026-03-09,19.90\n`)) },
  "one-line": { build: text(sentence) },
  terminal: { build: text((index) => `${TERMINAL_LINES[index % TERMINAL_LINES.length]?.(index)}\n`) },
  digits: { build: text((index) => `${index}`) },
  base64: { build: (chars) => `"${base64(fill(chars * 0.75, sentence))}"` },
  "deep-escapes": { build: list((index) => nested(`{"note":"row ${index}"}`, 8)) },
  "tiny-keys": { build: (chars) => `{${fill(chars, (index) => `"${index.toString(36)}":1,`)}"":1}` },
  "near-matches": {
    build: text((index) => `ssn: 000-90-${1000 + (index % 9000)} card 4111 1111 1111 1112 password=$PW_${index}\n`),
  },
};

const outputOf = ({ build }: Shape, sizeMb: number): string => `[${build(sizeMb * 1e6)},"${FINDING}"]`;

async function timeMs(scanner: typeof scan, json: string, { patterns = [] }: Shape, nowMs: () => number) {
  const startMs = nowMs();
  const tags = await scanner(json, patterns);
  if (tags.join() !== "PII,SSN") throw new Error(`Expected the tags PII and SSN, but got [${tags}]`);
  return nowMs() - startMs;
}

async function speeds(shape: Shape): Promise<string[]> {
  const cells: string[] = [];
  for (const sizeMb of SIZES_MB) {
    const json = outputOf(shape, sizeMb);
    const timesMs: number[] = [];
    for (let run = 0; run < RUNS; run++) timesMs.push(await timeMs(scan, json, shape, () => performance.now()));
    cells.push((json.length / 1000 / Math.min(...timesMs)).toFixed(1));
  }
  return cells;
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

async function compare(shape: Shape, other: typeof scan): Promise<string[]> {
  const json = outputOf(shape, COMPARED_SIZE_MB);
  let [otherMs, ownMs] = [Infinity, Infinity];
  for (let run = 0; run < COMPARED_RUNS; run++) {
    otherMs = Math.min(otherMs, await timeMs(other, json, shape, cpuMs));
    ownMs = Math.min(ownMs, await timeMs(scan, json, shape, cpuMs));
  }
  return [otherMs.toFixed(0), ownMs.toFixed(0), (ownMs / otherMs).toFixed(2)];
}

const printRow = (name: string, cells: readonly string[]) =>
  console.log(name.padEnd(18) + cells.map((cell) => cell.padStart(8)).join(""));

const { values, positionals } = parseArgs({ options: { against: { type: "string" } }, allowPositionals: true });
const other: typeof scan | undefined =
  values.against && (await import(pathToFileURL(resolve(values.against)).href)).scan;
if (other) printRow(`CPU ms, best of ${COMPARED_RUNS}`, ["other", "this", "ratio"]);
else
  printRow(
    `MB/s, best of ${RUNS}`,
    SIZES_MB.map((size) => `${size} MB`),
  );
for (const name of positionals.length > 0 ? positionals : Object.keys(SHAPES)) {
  const shape = SHAPES[name];
  if (shape === undefined) throw new Error(`No shape is named ${name}. Choose from ${Object.keys(SHAPES).join(", ")}`);
  printRow(name, other ? await compare(shape, other) : await speeds(shape));
}
