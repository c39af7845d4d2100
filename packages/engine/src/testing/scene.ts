/** The usual way to test a policy against the engine: make calls and outputs in a `Scene`, and look at the verdicts. */

import {
  extractFindings,
  itemName,
  outputSelectorsOf,
  promptFingerprints,
  STORE_SCOPE,
  termScope,
} from "@headgate/policy";
import { policyInForce } from "../state/index.ts";
import { assess, fingerprint, givenNoPolicy } from "./driver.ts";
import { call, event, saved, scanned } from "./steps.ts";

const keyed = (scope) => fingerprint("acme", scope);
const NO_PARTS = { apps: {}, exposure_rules: [], rules: [] };

export const policyOf = (fields) => saved({ ...NO_PARTS, ...fields });

/** A driver that also does the front's and the recorder's work, for outputs that are plain JSON. */
export class Scene {
  constructor(policy) {
    this.driver = givenNoPolicy(policyOf(policy));
  }

  after(...steps) {
    this.driver.after(...steps);
    return this;
  }

  prompt(text, session = "s1") {
    return this.after(
      event("PromptGiven", {
        agent: "bot",
        session,
        fingerprints: promptFingerprints(text, keyed(session)).fingerprints,
      }),
    );
  }

  /** An allowed call and its output. */
  read(tool, value, options = {}) {
    const verdict = this.verdict(tool, options.params ?? {}, options);
    if (!verdict.allowed) throw new Error(`${tool} was stopped: ${verdict.flow.message}`);
    return this.output(tool, value, options);
  }

  output(tool, value, options = {}) {
    const step = scanned(tool, [], options);
    const { active } = policyInForce(this.driver.tenant);
    const questions = outputSelectorsOf([active], tool, "");
    const output = {
      arguments: options.hasArguments === false ? null : (options.params ?? {}),
      result: { envelope: value, whole: value, bodies: [value], isGarbled: false },
      texts: textsOf(value),
    };
    const fingerprints = { ofTerm: keyed(termScope(step.body.output.use.session)), ofName: keyed(STORE_SCOPE) };
    step.body.findings = questions && extractFindings(JSON.parse(JSON.stringify(questions)), output, fingerprints);
    return this.after(step);
  }

  /** With the front's assessment, unless `isAssessed` is false. */
  verdict(tool, params = {}, { isAssessed = true, ...options } = {}) {
    const step = call(tool, { ...options, params });
    const contents = { arguments: () => params, resource: () => undefined, fingerprint: keyed };
    if (isAssessed) step.body.call.assessment = assess(step.body.call.use, contents, this.driver.tenant);
    return this.driver.verdict(step);
  }

  /** The rules that a call sets off. */
  fired(tool, params, options) {
    return this.verdict(tool, params, options).flow?.violations.map(({ ruleId }) => ruleId) ?? [];
  }
}

export const itemCleared = (store, name) => event("ItemCleared", { store, item: keyed(STORE_SCOPE)(itemName(name)) });

function textsOf(value) {
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsOf) : [String(value)];
}
