/** Compares a pack's policy with the tools that its servers list. */
import { compileGlobs, compilePolicy, type Policy } from "@headgate/policy";

export type ListedTool = { readonly name: string; readonly inputSchema: { readonly properties?: object } };

/** A glob of tool names to argument names, with spaces between. */
export type ArgumentList = Readonly<Record<string, string>>;

export type Review = {
  /** The arguments that we have judged to need no rule. */
  readonly needNoRule: ArgumentList;
  /** Arguments that a server takes and does not list, such as an older name. A condition may read them. */
  readonly unlisted?: ArgumentList;
};

export type Gaps = {
  readonly toolsInNoApp: string[];
  /** `tool: a b` for the arguments that no condition or store reads, and that the review does not list. */
  readonly unreviewedArguments: string[];
  /** `argument of tool, tool` for a condition on an argument that none of its tools has. */
  readonly conditionsOnNoArgument: string[];
  /** `glob: argument` for a line of `needNoRule` that no tool needs. */
  readonly needlessReviews: string[];
};

export const NO_GAPS: Gaps = {
  toolsInNoApp: [],
  unreviewedArguments: [],
  conditionsOnNoArgument: [],
  needlessReviews: [],
};

type Scope = { readonly tools?: readonly string[]; readonly apps?: readonly string[] };
type Condition = { readonly param?: string | readonly string[]; readonly when?: readonly Condition[] };
type Entry = Condition & { readonly unless?: readonly (Scope & Condition)[] };

/** A top-level argument that the policy reads, and the tools for which it does. */
type Reading = { readonly argument: string; readonly tools: readonly string[] };

/** Names match as the engine matches them. */
const fold = (argument: string) => argument.toLowerCase().replace(/[_-]/g, "");

export function findGaps(policy: Policy, listed: readonly ListedTool[], review: Review): Gaps {
  const { forTool: place } = compilePolicy(policy);
  const argumentsByTool = new Map<string, string[]>();
  for (const { name, inputSchema } of listed) {
    const names = [...(argumentsByTool.get(name) ?? []), ...Object.keys(inputSchema.properties ?? {})];
    argumentsByTool.set(name, [...new Set(names)]);
  }
  const readings = findReadings(policy, [...argumentsByTool.keys()]);
  const [reviews, unlisted] = [linesOf(review.needNoRule), linesOf(review.unlisted ?? {})];

  const unread = [...argumentsByTool].map(([tool, names]) => {
    const read = readings.filter(({ tools }) => tools.includes(tool)).map(({ argument }) => fold(argument));
    return { tool, names: names.filter((name) => !read.includes(fold(name))) };
  });
  const unreviewed = unread.flatMap(({ tool, names }) => {
    const left = names.filter((name) => !reviews.some((line) => line.covers(tool, name)));
    return left.length === 0 ? [] : [`${tool}: ${left.join(" ")}`];
  });
  const needless = reviews.filter(
    (line) => !unread.some(({ tool, names }) => names.some((name) => line.covers(tool, name))),
  );

  // Nothing is known of a tool that is not listed, such as a hosted server's, so it may have any argument.
  const mayHave = (tool: string, argument: string) =>
    (argumentsByTool.get(tool)?.some((name) => fold(name) === fold(argument)) ?? true) ||
    unlisted.some((line) => line.covers(tool, argument));
  const onNoArgument = readings
    .filter(({ argument, tools }) => tools.length > 0 && !tools.some((tool) => mayHave(tool, argument)))
    .map(({ argument, tools }) => `${argument} of ${tools.join(", ")}`);

  return {
    toolsInNoApp: [...argumentsByTool.keys()].filter((tool) => place(tool, "").apps.length === 0),
    unreviewedArguments: unreviewed,
    conditionsOnNoArgument: [...new Set(onNoArgument)],
    needlessReviews: needless.map(({ text }) => text),
  };
}

function linesOf(list: ArgumentList) {
  return Object.entries(list).flatMap(([globs, names]) => {
    const matches = compileGlobs(globs.split(/\s+/));
    return (names.match(/\S+/g) ?? []).map((name) => ({
      text: `${globs}: ${name}`,
      covers: (tool: string, argument: string) => fold(argument) === fold(name) && matches(tool),
    }));
  });
}

function findReadings(policy: Policy, listed: readonly string[]): Reading[] {
  const { forTool: place } = compilePolicy(policy);
  // A name or a glob that matches no listed tool stands for another server's tool.
  const named = Object.values(policy.apps).flatMap(({ tools, source_tools }) => [...tools, ...source_tools]);
  const all = [...listed, ...new Set(named.filter((glob) => !listed.some(compileGlobs([glob]))))];

  const isInApps = (tool: string, apps: readonly string[]) => place(tool, "").apps.some((app) => apps.includes(app));
  function inScope({ tools = [], apps = [] }: Scope, among = all): string[] {
    if (tools.length + apps.length === 0) return among;
    const matches = compileGlobs(tools);
    return among.filter((tool) => matches(tool) || isInApps(tool, apps));
  }
  function inResourceScope({ tools = [], apps = [] }: Scope): string[] {
    const isRead = (tool: string, app: string) => {
      const sources = policy.apps[app]?.source_tools ?? [];
      return isInApps(tool, [app]) && (sources.length === 0 || compileGlobs(sources)(tool));
    };
    const matches = compileGlobs(tools);
    return all.filter((tool) => matches(tool) || apps.some((app) => isRead(tool, app)));
  }
  const ofEntry = (entry: Entry, tools: string[]) => [
    ...ofCondition(entry, tools),
    ...(entry.unless ?? []).flatMap((exception) => ofCondition(exception, inScope(exception, tools))),
  ];

  const accesses = Object.values(policy.stores ?? {}).flatMap(({ reads, writes, sends }) => [reads, writes, sends]);
  const scoped = [...policy.exposure_rules, ...(policy.trusted_fields ?? []), ...accesses.flat()];
  return [
    ...scoped.flatMap((entry) => ofEntry(entry, inScope(entry))),
    ...(policy.resources ?? []).flatMap((entry) => ofEntry(entry, inResourceScope(entry))),
    ...policy.rules.flatMap(({ destination: { tools, apps }, ...rule }) =>
      ofEntry(rule, inScope({ tools }, inScope({ apps }))),
    ),
  ];
}

/** A path that starts with a wildcard counts for no argument, or a new recipient would pass unnoticed under `*`. */
function ofCondition({ param = [], when = [] }: Condition, tools: readonly string[]): Reading[] {
  const firstSteps = [param].flat().map((path) => path.split(".")[0] ?? "");
  return [
    ...firstSteps.filter((step) => !/^[*$]/.test(step)).map((argument) => ({ argument, tools })),
    ...when.flatMap((condition) => ofCondition(condition, tools)),
  ];
}
