/** Writes the draft policy of `headgate policy suggest`. */

import { escapeOf } from "@headgate/common/invisible-characters";
import { compilePolicy, POLICY_LIMITS, type Policy, starterPolicy, validatePolicy } from "@headgate/policy";
import type { Report } from "@headgate/replay";
import { Document, isScalar, Scalar, visit, YAMLMap } from "yaml";
import { callsOf, type Group, groupTools, type LeftOut, type Tool } from "./grouping.ts";
import { type Guess, guessesFor, quoted } from "./guesses.ts";

const MARK = "DRAFT, not yet reviewed.";
const SHOWN_TOOLS_MAX = 4;
const SHOWN_LEFT_OUT_MAX = 20;
/** Leaves room for a number, within the 64 characters of an app's name. */
const NAME_CHARS_MAX = 56;

/**
 * Returns a valid policy in monitor mode, as YAML. It is the saved one, with an app for each group of tools that it
 * does not match.
 */
export function draftPolicy(report: Report, saved: Policy | null): string {
  const policy = saved ?? firstPolicy();
  const { groups, leftOut } = groupTools(toolsOf(report), policy);
  const { description, mode: _mode, apps, exposure_rules, rules, references, ...settings } = policy;
  const document = new Document(undefined, { compat: "yaml-1.1" });
  const nodeOf = (value: unknown) => document.createNode(value, unlessEmpty, { aliasDuplicateObjects: false });

  const appNodes = new YAMLMap();
  for (const [name, app] of Object.entries(apps)) appNodes.set(new Scalar(name), nodeOf(app));
  const taken = new Set(Object.keys(apps));
  const { tagClassifications } = compilePolicy(policy);
  for (const group of groups) {
    const guesses = guessesFor(group, tagClassifications);
    const app = new YAMLMap();
    app.set(new Scalar(group.by), nodeOf([...group.selectors]));
    for (const { field, value, reason } of guesses)
      if (value) app.set(commented(field, [`Guess: ${reason}.`]), nodeOf(value));
    appNodes.set(commented(freeName(group.name, taken), notesOn(group, guesses, apps)), app);
  }

  document.contents = nodeOf({
    description: marked(description),
    mode: "monitor",
    ...(saved && settings),
    apps: appNodes,
    exposure_rules,
    rules,
    references,
  });
  document.commentBefore = commentOf(headingOf(report, saved, groups.length, leftOut));
  return textOf(document);
}

/** The starter policy's rules that apply whatever the apps are called. */
function firstPolicy(): Policy {
  const starter = validatePolicy(starterPolicy);
  if (!starter.valid) throw new Error("the starter policy is not valid");
  const rules = starter.policy.rules.filter(
    ({ source, destination }) => source.apps.length + destination.apps.length === 0,
  );
  return { ...starter.policy, description: undefined, apps: {}, exposure_rules: [], rules };
}

/**
 * The tools in a report. An output may be reported without its call's route, so its tags go to the calls of that name.
 */
function toolsOf({ by_tool: rows }: Report): Tool[] {
  const called = new Set(rows.filter(({ calls }) => calls > 0).map(({ tool }) => tool));
  const isStray = ({ tool, route, calls }: Tool) => calls === 0 && route === "" && called.has(tool);
  const strayTags = new Map(rows.filter(isStray).map(({ tool, tags }) => [tool, tags]));
  return rows
    .filter((row) => !isStray(row))
    .map((row) => ({ ...row, tags: [...row.tags, ...(strayTags.get(row.tool) ?? [])] }));
}

function marked(description = ""): string {
  const text = description.startsWith(MARK) ? description : `${MARK} ${description}`.trimEnd();
  return text.length <= POLICY_LIMITS.textCharsMax ? text : description;
}

function headingOf(report: Report, saved: Policy | null, appCount: number, leftOut: readonly LeftOut[]): string[] {
  const lines = [
    `DRAFT, from ${counted(report.calls, "call")}. It adds ${counted(appCount, "app")}, guessed from names and DLP tags: check each guess.`,
    saved
      ? "The saved policy's apps and rules are kept."
      : "The rules are those of the starter policy that name no app.",
    saved?.mode === "enforce"
      ? "The saved policy is ENFORCED and this draft only monitors: set mode back to enforce before you save it."
      : "It only monitors. To see what it would stop: headgate replay --policy FILE --enforce",
  ];
  if (report.unknowns.some(({ code, count }) => code === "names_left_out" && count > 0)) {
    lines.push("The history has more names than a report holds, so some tools may be missing.");
  }
  if (leftOut.length > 0) lines.push("", `Left out, and so in no app: ${counted(leftOut.length, "tool")}.`);
  for (const { tool, reason } of leftOut.slice(0, SHOWN_LEFT_OUT_MAX)) {
    lines.push(`  ${quoted(tool.tool)}${tool.route && ` on ${quoted(tool.route)}`}: ${reason}`);
  }
  if (leftOut.length > SHOWN_LEFT_OUT_MAX) lines.push(`  and ${leftOut.length - SHOWN_LEFT_OUT_MAX} more`);
  return lines;
}

function notesOn({ name, tools }: Group, guesses: readonly Guess[], savedApps: Policy["apps"]): string[] {
  const names = tools.slice(0, SHOWN_TOOLS_MAX).map(({ tool }) => quoted(tool));
  const more = tools.length > SHOWN_TOOLS_MAX ? ` and ${tools.length - SHOWN_TOOLS_MAX} more` : "";
  return [
    `New, from ${counted(callsOf(tools), "call")}: ${names.join(", ")}${more}`,
    ...(Object.hasOwn(savedApps, name) ? [`These may belong in the saved app ${quoted(name)}.`] : []),
    ...guesses.filter(({ value }) => !value).map(({ field, reason }) => `No ${field}: ${sentence(reason)}`),
  ];
}

function freeName(wanted: string, taken: Set<string>): string {
  const base = (wanted.match(/[a-z0-9]+(?:[.:-][a-z0-9]+)*/g) ?? ["app"]).join("_").slice(0, NAME_CHARS_MAX);
  let name = base;
  for (let number = 2; taken.has(name); number++) name = `${base}_${number}`;
  taken.add(name);
  return name;
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function sentence(text: string): string {
  return text.endsWith("?") ? text : `${text}.`;
}

function commented(key: string, lines: readonly string[]): Scalar {
  return Object.assign(new Scalar(key), { commentBefore: commentOf(lines) });
}

function commentOf(lines: readonly string[]): string {
  return lines.map((line) => ` ${line}`).join("\n");
}

/** Leaves out empty lists. A saved policy has every default filled in, and they would bury the rest. */
function unlessEmpty(_key: unknown, value: unknown): unknown {
  return Array.isArray(value) && value.length === 0 ? undefined : value;
}

/** Whatever is not a plain word is in double quotes or in a comment, and so can be written as an escape. */
function textOf(document: Document): string {
  visit(document, {
    Scalar(_key, scalar) {
      if (typeof scalar.value === "string" && !/^[a-z][\w.-]*$/i.test(scalar.value)) scalar.type = "QUOTE_DOUBLE";
    },
    Seq(_key, list) {
      list.flow = list.items.every(isScalar);
    },
  });
  return document
    .toString({ doubleQuotedAsJSON: true, lineWidth: 0, flowCollectionPadding: false })
    .replace(/[^\n -~\p{L}]/gu, escapeOf);
}
