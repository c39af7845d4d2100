// The documented behaviour, as plainly as it can be said: arrays, no indexes, no bounds, and no code from the engine.

const CLASSES = [null, "public", "internal", "confidential", "restricted"];
const EXPOSURES = ["internal", "external", "public"];
const ANSWERS = { allow: "pass", warn: "warn", require_approval: "pending_confirmation", block: "block" };
const TAG_CLASSES = { SSN: "restricted", secret: "confidential", PII: "confidential", internal_doc: "internal" };

const highest = (scale, values) => scale[Math.max(0, ...values.map((value) => scale.indexOf(value ?? null)))];
const overlap = (some, others) => some.some((one) => others.includes(one));
const strength = ({ action }) => Object.keys(ANSWERS).indexOf(action);

/** A glob has one star at most, at either end. */
function globbed(globs, tool) {
  const name = tool.toLowerCase().replace(/^mcp__[a-z]+__/, "");
  return (globs ?? []).some((glob) => {
    if (glob.endsWith("*")) return name.startsWith(glob.slice(0, -1));
    return glob.startsWith("*") ? name.endsWith(glob.slice(1)) : name === glob;
  });
}

function appsOf(policy, { tool, route }) {
  const routes = [route, tool.match(/^mcp__([a-z]+)__/)?.[1]];
  return Object.entries(policy?.apps ?? {})
    .filter(([, app]) => globbed(app.tools, tool) || overlap(app.routes ?? [], routes))
    .map(([name]) => name);
}

function classOfRead(policy, use) {
  const apps = appsOf(policy, use).map((name) => policy.apps[name]);
  const sources = apps.filter((app) => !app.source_tools || globbed(app.source_tools, use.tool));
  const classes = sources.map((app) => app.classification);
  return highest(CLASSES, classes);
}

function hits(rule, value) {
  if ("missing" in rule) return rule.missing === (value === undefined);
  if (value === undefined) return false;
  return "equals" in rule ? value === rule.equals : !rule.domain_not_in.includes(value.split("@")[1]);
}

function destinationOf(policy, call) {
  const apps = appsOf(policy, call);
  const raised = policy.exposure_rules.filter(
    (rule) => (globbed(rule.tools, call.tool) || overlap(rule.apps ?? [], apps)) && hits(rule, call.params[rule.param]),
  );
  const exposures = [...apps.map((name) => policy.apps[name]), ...raised].map((each) => each.exposure);
  return { tool: call.tool, apps, exposure: highest(EXPOSURES, [policy.default_exposure, ...exposures]) };
}

function reaches({ apps, tools, exposure }, destination) {
  if (apps && !overlap(apps, destination.apps)) return false;
  if (tools && !globbed(tools, destination.tool)) return false;
  return !exposure || exposure.includes(destination.exposure);
}

const isLabelled = (fact, policy) => fact.tags.length > 0 || classOfRead(policy, fact) !== null;

/** A fact keeps the policy that it was read under, if that labelled it, and is read by that one and by today's. */
function labelOf(fact, today) {
  const policies = [fact.policy, today].filter((policy) => isLabelled(fact, policy) || policy === today);
  const classes = policies.map((policy) => classOfRead(policy, fact));
  const classification = highest(CLASSES, classes);
  const byTag = { ...TAG_CLASSES, ...today?.tag_classifications };
  const possibleTags = fact.tags.includes("unscanned") ? Object.keys(byTag).map((tag) => [tag]) : [fact.tags];
  const raised = possibleTags.map((tags) => highest(CLASSES, [classification, ...tags.map((tag) => byTag[tag])]));
  const apps = policies.flatMap((policy) => appsOf(policy, fact));
  return { ...fact, apps, classification, classes: [...classes, ...raised] };
}

function feeds({ apps, classifications, min_classification: least, tags }, fact) {
  if (apps && !overlap(apps, fact.apps)) return false;
  if (classifications && overlap(classifications, fact.classes)) return true;
  if (least && overlap(CLASSES.slice(CLASSES.indexOf(least)), fact.classes)) return true;
  if (tags && overlap([...tags, "unscanned"], fact.tags)) return true;
  return !classifications && !least && !tags;
}

export class Model {
  nowMs = 0;
  saved = null;
  tenantMode = "enforce";
  agents = { bot: { status: "active", tools: ["*"] }, aide: { status: "active", tools: ["*"] } };
  holders = [];
  seen = [];

  policyFor({ flowControlOff } = {}) {
    return !flowControlOff && this.saved?.enabled && this.saved.rules.some((rule) => rule.enabled) ? this.saved : null;
  }

  holder(name) {
    return this.holders.find((holder) => holder.name === name && holder.untilMs > this.nowMs);
  }

  holdersOf({ session, agent, user }) {
    const principals = { agent: `agent ${agent}`, agent_user: user && `agent ${agent} for ${user}`, off: null };
    return [session, principals[this.saved?.principal_scope ?? "agent_user"]].filter(Boolean);
  }

  labelled(name) {
    const facts = (this.holder(name)?.facts ?? []).map((fact) => labelOf(fact, this.policyFor()));
    return facts.filter((fact) => fact.classification !== null || fact.tags.length > 0);
  }

  flow(call) {
    const policy = this.policyFor(call);
    if (!policy) return { action: "allow", rules: [] };
    const destination = destinationOf(policy, call);
    const concerned = policy.rules.filter((rule) => rule.enabled && reaches(rule.destination, destination));
    const needsSession =
      policy.principal_scope === "agent_user" && policy.fail_closed !== false && policy.mode === "enforce";
    const holders = call.session === null && needsSession ? [] : this.holdersOf(call);
    const isInDoubt = holders.length === 0 && (concerned.length > 0 || classOfRead(policy, call) !== null);
    const facts = concerned.length > 0 ? holders.flatMap((name) => this.labelled(name)) : [];
    const fired = concerned.filter((rule) => facts.some((fact) => feeds(rule.source, fact)));
    fired.sort((a, b) => strength(b) - strength(a));
    const action = isInDoubt && policy.fail_closed !== false ? "block" : (fired[0]?.action ?? "allow");
    return { action: policy.mode === "monitor" ? "allow" : action, rules: fired.map((rule) => rule.id) };
  }

  judge(call) {
    const agent = this.agents[call.agent];
    const isPermitted = agent?.status === "active" && globbed(agent.tools, call.tool);
    const { action, rules } = isPermitted ? this.flow(call) : { action: "block", rules: [] };
    const allowed = action === "allow" || action === "warn";
    if (!allowed && this.tenantMode === "monitor") return { allowed: true, action: "monitor", rules };
    return { allowed, action: ANSWERS[action], rules };
  }

  get sessionSeconds() {
    return this.saved?.session_ttl_seconds ?? 30 * 86_400;
  }

  renew(holder, seconds) {
    if (holder) holder.untilMs = Math.max(holder.untilMs, this.nowMs + seconds * 1000);
  }

  record(use, tags, { awaits = null, lands } = {}) {
    const fact = { tool: use.tool, route: use.route, tags, awaits, policy: this.policyFor(use) };
    for (const name of this.holdersOf(use)) {
      const known = this.holder(name);
      const holder = known ?? { name, facts: [], untilMs: 0 };
      if (!known) this.holders.push(holder);
      holder.facts = [...holder.facts.filter((old) => old.awaits !== lands), fact];
      if (name === use.session) this.renew(holder, this.sessionSeconds);
      else if (!known || isLabelled(fact, fact.policy))
        this.renew(holder, this.saved?.principal_window_seconds ?? 3600);
    }
  }

  /** A call or a degraded answer comes with `allowed`: what the agent was told. Ids are compared as objects. */
  apply(move) {
    this.seen.push(move.id, move.supersedes);
    if (move.kind === "wait") this.nowMs += Math.round(move.seconds * 1000);
    if (move.kind === "save") this.saved = move.policy;
    if (move.kind === "delete") this.saved = null;
    if (move.kind === "tenantMode") this.tenantMode = move.mode;
    if (move.kind === "agent") this.agents[move.agent] = move;
    if (move.kind === "removeAgent") delete this.agents[move.agent];
    if (move.kind === "clear") this.holder(move.session)?.facts.splice(0);
    if (move.kind === "output") this.record(move, move.tags, { lands: move.id });
    if (move.kind === "overdue") this.record(move, ["unscanned"], { awaits: move.scan });
    if (move.allowed === true) this.record(move, []);
    if (move.allowed === false) this.renew(this.holder(move.session), this.sessionSeconds);
  }
}
