// A second, independent implementation of the policy language, written from the manual. model.test.ts compares the
// engine with it. It uses plain strings and arrays, has no indexes and no bounds, and imports no code that it checks.

import { conditionsOf, listOf, mayHold, operatorOf, overlap } from "./conditions.ts";
import { asksOrigins, Origins } from "./origins.ts";
import { itemsNamed, Stores } from "./stores.ts";
import {
  CLASSES,
  expose,
  exposuresCovered,
  highest,
  isInScope,
  isLabelled,
  join,
  lifts,
  matchesGlob,
  passesGuard,
  place,
} from "./tool-policy.ts";

const DAY_SECONDS = 86_400;
const ANSWERS = { allow: "pass", warn: "warn", require_approval: "pending_confirmation", block: "block" };
const TAG_CLASSES = { SSN: "restricted", secret: "confidential", PII: "confidential", internal_doc: "internal" };

const strength = ({ action }) => Object.keys(ANSWERS).indexOf(action);
const testsResult = (entry) => [entry, ...listOf(entry.unless)].flatMap(conditionsOf).some(({ result }) => result);

/** Whether an output answers a call: by its id, or by its arguments if the call had none. */
const answers = (output, call) =>
  ["session", "agent", "tool", call.toolCallId ? "toolCallId" : "params"].every(
    (field) => JSON.stringify(output[field]) === JSON.stringify(call[field]),
  );

/** The rules that a policy has without listing them. */
function builtInRules(policy, call) {
  const rule = (id, action, when) => ({ id, action, when, after: "anything", destination: {}, enabled: true });
  const masks = listOf(policy.resources).some((entry) => entry.mask_values || entry.mask_tags);
  return [
    masks && rule("masked_values", "block", { param: "*", matches: "<headgate:masked>" }),
    call.unmatched?.action && rule("unmatched_tools", call.unmatched.action),
  ].filter(Boolean);
}

/** A fact keeps the policy that it was read under, if that labelled it, and is read by that one and by today's. */
function labelsOf(fact, today) {
  const [then, now] = [fact.policy, today].map(
    (policy) => place(policy, { tool: fact.tool, route: fact.route }).labels,
  );
  const own = join([then, { tags: fact.tags }, ...fact.given, ...fact.maskable]);
  const labels = isLabelled(own) ? join([own, now]) : now;
  const byTag = { ...TAG_CLASSES, ...today?.tag_classifications };
  const possibleTags = labels.tags.includes("unscanned") ? Object.keys(byTag).map((tag) => [tag]) : [labels.tags];
  const raised = possibleTags.map((tags) =>
    highest(CLASSES, [labels.classification, ...tags.map((tag) => byTag[tag])]),
  );
  const classes = [own.classification, now.classification, labels.classification, ...raised];
  return { ...labels, classes, tool: fact.tool, route: fact.route, fact };
}

function matchesSource({ apps, classifications, min_classification: least, tags }, fact) {
  if (apps && !overlap(apps, fact.apps)) return false;
  if (classifications && overlap(classifications, fact.classes)) return true;
  if (least && overlap(CLASSES.slice(CLASSES.indexOf(least)), fact.classes)) return true;
  if (tags && overlap([...tags, "unscanned"], fact.tags)) return true;
  return !classifications && !least && !tags;
}

/** Each thing that must be so for a rule to fire: the features that it uses, and whether it is so. */
function requirementsOf(rule, call, facts) {
  const featuresOf = (part, condition) =>
    [operatorOf(condition), condition.as].filter(Boolean).map((name) => `${part} ${name}`);
  const covered = { ...call, exposures: exposuresCovered(rule.destination, call) };
  return [
    ...listOf(rule.source).map((source) => ({
      features: Object.keys(source).map((field) => `source ${field}`),
      isMet: facts.some((fact) => matchesSource(source, fact)),
    })),
    ...listOf(rule.after).map((after) => ({
      features: after === "untrusted" ? ["after untrusted"] : [],
      isMet: after === "anything" || facts.some((fact) => fact.untrusted),
    })),
    ...conditionsOf(rule).map((condition) => ({
      features: featuresOf("when", condition),
      isMet: mayHold(condition, call),
    })),
    ...listOf(rule.unless).map((exception) => ({
      features: [
        ...["tools", "apps", "agents", "exposure"]
          .filter((field) => exception[field])
          .map((field) => `unless ${field}`),
        ...conditionsOf(exception).flatMap((condition) => featuresOf("unless", condition)),
      ],
      isMet: !lifts(exception, covered),
    })),
  ];
}

/** One tenant. `judge` gives a call's verdict, and `apply` remembers a move of a history. */
export class Model {
  nowMs = 0;
  saved = null;
  tenantMode = "enforce";
  agents = { bot: { status: "active", tools: ["*"] }, aide: { status: "active", tools: ["*"] } };
  /** The sessions and the principals. */
  owners = [];
  /** Each session's `Origins`, which have lifetimes of their own. */
  origins = new Map();
  seen = [];

  /** `count` is told each feature that the model evaluates, with the outcome, which it returns. */
  constructor(count = (_feature, outcome) => outcome) {
    this.count = count;
    this.stores = new Stores(count);
  }

  policyFor({ flowControlOff } = {}) {
    return !flowControlOff && this.saved?.enabled && this.saved.rules.some((rule) => rule.enabled) ? this.saved : null;
  }

  owner(name) {
    return this.owners.find((owner) => owner.name === name && owner.untilMs > this.nowMs);
  }

  open(name) {
    if (this.owner(name)) return this.owner(name);
    this.owners.push({ name, facts: [], untilMs: 0 });
    return this.owners.at(-1);
  }

  originsOf(session) {
    if (!this.origins.has(session)) this.origins.set(session, new Origins(this.count));
    return this.origins.get(session);
  }

  ownersOf({ session, agent, user }) {
    const principals = { agent: `agent ${agent}`, agent_user: user && `agent ${agent} for ${user}`, off: null };
    return [session, principals[this.saved?.principal_scope ?? "agent_user"]].filter(Boolean);
  }

  /** A fact's labels are worked out again only under another policy, to keep the tests quick. */
  labelled(name) {
    const policy = this.policyFor();
    const facts = this.owner(name)?.facts ?? [];
    for (const fact of facts) {
      if (fact.cache?.policy !== policy) fact.cache = { policy, labels: { ...labelsOf(fact, policy), owner: name } };
    }
    return facts.map(({ cache }) => cache.labels).filter(isLabelled);
  }

  /** The entries of `resources` that a call or an output hits. A late scan hits all that test a result. */
  resourcesHit(policy, use, access) {
    return listOf(policy?.resources).filter((entry) => {
      if (![access, "read_and_send"].includes(entry.access ?? "read")) return false;
      if (!isInScope(entry, { ...use, apps: use.sourceApps })) return false;
      if (!testsResult(entry))
        return use.kind !== "overdue" && this.count(`resource to ${access}`, passesGuard(entry, use));
      return (
        use.kind === "overdue" || (use.kind === "output" && this.count("resource on a result", passesGuard(entry, use)))
      );
    });
  }

  storedLabels(policy, use, access) {
    const labels = itemsNamed(policy, access, use).map((item) => this.stores.read(item, use.session, this.nowMs));
    return labels.filter((each) => this.count(`store ${access}`, isLabelled(each)));
  }

  /** What a call sends without its session having read it, as a fact. It does not count as an untrusted read. */
  sentBy(policy, call) {
    const entries = this.resourcesHit(policy, call, "send").map((entry) => ({ ...entry, apps: [] }));
    const given = [...entries, ...this.storedLabels(policy, call, "sends")];
    if (given.length === 0) return [];
    return [{ ...labelsOf({ ...call, policy, tags: [], given, maskable: [] }, policy), untrusted: false }];
  }

  /** A feature is counted only where it decides whether the rule fires. */
  fires(rule, call, facts) {
    const requirements = requirementsOf(rule, call, facts);
    for (const one of requirements) {
      const isDecisive = requirements.every((other) => other === one || other.isMet);
      if (isDecisive) for (const feature of one.features) this.count(feature, one.isMet);
    }
    const fires = requirements.every(({ isMet }) => isMet);
    if (rule.id === "masked_values") this.count("rule masked_values", fires);
    if (fires && rule.source) {
      const matched = facts.filter((fact) => matchesSource(rule.source, fact));
      this.count(
        "source only in a principal",
        matched.every(({ owner }) => owner && owner !== call.session),
      );
      this.count(
        "source only in what the call sends",
        matched.every(({ owner }) => !owner),
      );
      this.count(
        "source only in unmatched tools",
        matched.every(({ apps }) => apps.length === 0),
      );
    }
    return fires;
  }

  /** Whether the session read untrusted text at a time when nobody kept it. */
  hasUnreadText(session) {
    const reads = this.labelled(session).filter(({ untrusted, fact }) => untrusted && fact.kind === "output");
    const [unasked, unmarked] = [
      ({ fact }) => !asksOrigins(fact.policy),
      ({ fact }) => !labelsOf(fact, fact.policy).untrusted,
    ];
    return (
      this.count("origins: text was read before the policy asked", reads.some(unasked)) ||
      this.count("origins: text was read before its tool was untrusted", reads.some(unmarked))
    );
  }

  /** Whether an untrusted read has no output in this session, or the session's texts expired before it was cleared. */
  mayHaveUnreadText(call) {
    if (this.originsOf(call.session).hasForgotten) return true;
    const own = this.labelled(call.session).map(({ fact }) => fact.use);
    const isAnswered = (use) =>
      own.includes(use) &&
      (use.kind === "output" || own.some((output) => output.kind === "output" && output.answered === use));
    return this.ownersOf(call)
      .flatMap((name) => this.labelled(name))
      .some(({ untrusted, fact }) => untrusted && !isAnswered(fact.use));
  }

  flow(move, isCautious) {
    const policy = this.policyFor(move);
    if (!policy) return { action: "allow", rules: [] };
    let hasUnreadText = null;
    const originsOf = (value) => {
      hasUnreadText ??= this.hasUnreadText(move.session) || (isCautious && this.mayHaveUnreadText(move));
      return this.originsOf(move.session).of(policy, value, hasUnreadText);
    };
    const call = { ...expose(policy, place(policy, move), this.count), originsOf };
    const rules = [...policy.rules, ...builtInRules(policy, call)];
    const concerned = rules.filter((rule) => rule.enabled && exposuresCovered(rule.destination, call).length > 0);

    const needsSession =
      policy.principal_scope === "agent_user" && policy.fail_closed !== false && policy.mode === "enforce";
    const owners = call.session === null && needsSession ? [] : this.ownersOf(call);
    const isUncertain = owners.length === 0 && (concerned.length > 0 || isLabelled(call.labels));
    const facts = [...owners.flatMap((name) => this.labelled(name)), ...this.sentBy(policy, call)];

    if (move.tool.includes(".")) this.count("tool name is a guess", call.isGuess);
    const fired = concerned.filter((rule) => this.fires(rule, call, facts)).sort((a, b) => strength(b) - strength(a));
    const action = isUncertain && policy.fail_closed !== false ? "block" : (fired[0]?.action ?? "allow");
    return { action: policy.mode === "monitor" ? "allow" : action, rules: fired.map((rule) => rule.id) };
  }

  /**
   * The manual does not say whether origins are uncertain in the cases of `mayHaveUnreadText`. With `isCautious` they
   * are, and the engine may give either verdict.
   */
  judge(call, isCautious = false) {
    const agent = this.agents[call.agent];
    const isPermitted = agent?.status === "active" && matchesGlob(agent.tools, place(null, call).name);
    const { action, rules } = isPermitted ? this.flow(call, isCautious) : { action: "block", rules: [] };
    const allowed = action === "allow" || action === "warn";
    if (!allowed && this.tenantMode === "monitor") return { allowed: true, action: "monitor", rules };
    return { allowed, action: ANSWERS[action], rules };
  }

  renew(owner, seconds) {
    if (owner) owner.untilMs = Math.max(owner.untilMs, this.nowMs + seconds * 1000);
  }

  get sessionSeconds() {
    return this.saved?.session_ttl_seconds ?? 30 * DAY_SECONDS;
  }

  renewOrigins(session) {
    const origins = this.originsOf(session);
    if (origins.isEmpty) return;
    this.renew(origins, this.sessionSeconds);
    origins.textsUntilMs = Math.max(
      origins.textsUntilMs,
      this.nowMs + (this.saved?.session_ttl_seconds ?? DAY_SECONDS) * 1000,
    );
  }

  /** Remembers an allowed call or an output: its fact, what it wrote to stores, and the origins that it gives. */
  record(move, tags) {
    const policy = this.policyFor(move);
    const use = place(policy, move);
    const entries = this.resourcesHit(policy, use, "read").map((entry) => ({ ...entry, apps: [] }));
    const stored = this.storedLabels(policy, use, "reads");
    // Masking lifts an entry's classification and tags, and leaves `untrusted`.
    const given = [...entries.map((entry) => (entry.mask_values ? { untrusted: entry.untrusted } : entry)), ...stored];
    const masked = entries.filter((entry) => entry.mask_values);
    const isMasked = masked.length > 0 && use.kind === "output" && this.count("masked output", Boolean(use.masking));
    const fact = {
      kind: use.kind,
      tool: use.tool,
      route: use.route,
      use,
      tags,
      policy,
      given,
      maskable: isMasked ? [] : masked,
    };
    const callOf = (owner) =>
      owner?.facts.findLast((old) => old.kind === "call" && !old.isAnswered && answers(use, old.use));
    const items = itemsNamed(policy, "writes", use);
    const before = items.length > 0 ? this.ownersOf(use).flatMap((name) => this.labelled(name)) : [];
    if (use.kind === "output") use.answered = callOf(this.owner(use.session))?.use;

    for (const name of this.ownersOf(use)) {
      const [isNew, owner] = [!this.owner(name), this.open(name)];
      if (use.kind === "output")
        Object.assign(callOf(owner) ?? {}, { isAnswered: true }, isMasked && { maskable: [], cache: null });
      owner.facts = [...owner.facts.filter((old) => old.kind !== "overdue" || old.use.scan !== use.id), { ...fact }];
      if (name === use.session) this.renew(owner, this.sessionSeconds);
      else if (isNew || isLabelled(labelsOf(fact, policy)))
        this.renew(owner, this.saved?.principal_window_seconds ?? 3600);
    }

    for (const item of items) {
      const carried = join([...before, labelsOf(fact, policy)].filter(isLabelled));
      const others = join([...before, ...given, isLabelled(join(given)) ? { apps: use.apps } : {}]);
      this.count(
        "store: a write has labels from its own app or output alone",
        JSON.stringify(carried) !== JSON.stringify(others),
      );
      this.stores.write(item, carried, use.session, this.nowMs);
    }

    if (use.kind !== "output" || use.session === null) return;
    const { facts } = this.owner(use.session);
    const item = join(this.storedLabels(policy, use, "reads"));
    this.originsOf(use.session).noteOutput(policy, use, {
      isUntrusted: labelsOf(fact, policy).untrusted,
      wasAllowed: facts.some(
        (old) => old.kind === "call" && ["agent", "tool", "route"].every((field) => old.use[field] === use[field]),
      ),
      isAnyScanLate: facts.some((old) => old.kind === "overdue"),
      isFromLabelledItem: item.tags.length > 0 || ["confidential", "restricted"].includes(item.classification),
    });
  }

  wait(seconds) {
    this.nowMs += Math.round(seconds * 1000);
    for (const [session, origins] of this.origins) {
      if (origins.isEmpty) continue;
      if (origins.textsUntilMs <= this.nowMs) origins.forgetTexts();
      if (origins.untilMs <= this.nowMs) this.origins.delete(session);
    }
  }

  /** A call or a degraded answer comes with `allowed`: what the agent was told. Ids are compared as objects. */
  apply(move) {
    this.seen.push(...[move.id, move.supersedes].filter(Boolean));
    if (move.kind === "wait") this.wait(move.seconds);
    if (move.kind === "save") this.saved = move.policy;
    if (move.kind === "delete") this.saved = null;
    if (move.kind === "tenantMode") this.tenantMode = move.mode;
    if (move.kind === "agent") this.agents[move.agent] = move;
    if (move.kind === "removeAgent") delete this.agents[move.agent];
    if (move.kind === "clear") this.owner(move.session)?.facts.splice(0);
    if (move.kind === "clear") this.originsOf(move.session).clear();
    if (move.kind === "clearItem") this.stores.clear(move.store, move.name);
    if (move.kind === "prompt") this.originsOf(move.session).notePrompt(move.text);
    if (move.kind === "output") this.record(move, move.tags);
    if (move.kind === "overdue") this.record(move, ["unscanned"]);
    if (move.allowed === true) this.record(move, []);
    if (move.allowed === false) this.renew(this.owner(move.session), this.sessionSeconds);
    if (move.kind === "prompt" || (move.tool && asksOrigins(this.policyFor()))) this.renewOrigins(move.session);
  }
}
