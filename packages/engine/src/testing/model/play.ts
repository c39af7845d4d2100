// Plays the histories of generators.ts through the engine.

import { itemCleared, policyOf, Scene } from "../scene.ts";
import * as steps from "../steps.ts";

const MASKED = { values: 1, findings: [], originalTags: [], failure: null };

/** A scene whose outputs also have the move's tags, and the id of its late scan if it has one. */
class TaggingScene extends Scene {
  #output = null;

  report(move) {
    this.#output = move;
    this.output(move.tool, move.result, move);
    this.#output = null;
  }

  after(step) {
    if (!this.#output) return super.after(step);
    return super.after(
      steps.withId(this.#output.id, { ...step, body: { ...step.body, tags: [...this.#output.tags] } }),
    );
  }
}

/** Yields each move as the model takes it, after the engine has, with the driver and, for a call, the engine's verdict. */
export function* playLanguage(history) {
  const scene = new TaggingScene({}).after(steps.registered("aide"));
  const awaited = [];
  const played = (move) => ({ move, driver: scene.driver });

  for (const [index, { result, hasCallId, ...fields }] of history.entries()) {
    const move = { ...fields, toolCallId: hasCallId ? `call-${index}` : "" };
    const output = { ...move, kind: "output", result, masking: move.isMasked ? MASKED : null };
    if (move.kind.startsWith("call")) {
      const verdict = scene.verdict(move.tool, move.params, move);
      yield { ...played({ ...move, kind: "call" }), verdict };
      if (!verdict.allowed) continue;
    }
    if (move.kind === "callAndLateScan") {
      const scan = { sender: `recorder-${index}`, number: 1 };
      awaited.push({ ...output, masking: null, id: scan });
      scene.after(steps.overdue(move.tool, scan, move));
      yield played({ ...move, kind: "overdue", scan });
    } else if (move.kind === "land") {
      for (const late of awaited.splice(0, 1)) {
        scene.report(late);
        yield played(late);
      }
    } else if (move.kind === "output" || move.kind === "callAndOutput") {
      scene.report(output);
      yield played(output);
    } else if (move.kind !== "call") {
      if (move.kind === "prompt") scene.prompt(move.text, move.session);
      else scene.driver.outcome(stepOf(move));
      yield played(move);
    }
  }
}

function stepOf(move) {
  if (move.kind === "save") return policyOf(move.policy);
  if (move.kind === "wait") return steps.wait(move.seconds);
  return move.kind === "clear" ? steps.cleared(move.session) : itemCleared(move.store, move.name);
}
