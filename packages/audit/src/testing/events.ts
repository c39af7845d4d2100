/** Audit events for tests, made from the engine's own decisions. */

import { hash } from "node:crypto";
import { given } from "../../../engine/src/testing/driver.ts";
import * as run from "../../../engine/src/testing/mandate-steps.ts";
import * as step from "../../../engine/src/testing/steps.ts";
import { type AuditEvent, eventsOf, testEvent } from "../index.ts";

export const TRACEPARENT = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";

/** The events of a driver's decisions, from the one with this sequence on. */
export function eventsIn({ history }, from = 1): AuditEvent[] {
  return history.slice(from - 1).flatMap(({ decision }) => {
    const traceparent = decision.sequence % 2 === 0 ? TRACEPARENT : null;
    return eventsOf({ ...decision, traceparent }, hash("sha256", JSON.stringify(decision), "buffer"));
  });
}

/** Every kind of event, and every action of calls and approvals, as the engine decides them. */
export function sampleEvents(): AuditEvent[] {
  const who = { user: "ann", toolCallId: "call-1" };
  const rules = step.POLICY.rules.with(1, step.askFirst({ min_approvals: 2 }));
  const driver = given(step.saved({ rules }), step.read("crm_get", who), step.scanned("wiki_get", []));
  driver.after(step.call("chat_post", who), step.publish(who));
  const spent = driver.hold(step.mail("eve@rival.io", who));
  driver.after(step.approved(spent, "Ann"), step.approved(spent, "Bob", "a partner"));
  driver.after(step.mail("eve@rival.io", { ...who, ...step.naming(spent) }));
  driver.after(step.denied(driver.hold(step.mail("max@rival.io")), "Dan", "not a partner"));
  const ignored = driver.hold(step.mail("kim@rival.io"));
  driver.after(step.wait(3500), step.read(), step.wait(3500), step.ranOut(ignored));
  driver.after(step.scanned("crm_get", ["PII", "SSN"]), step.tenantMode("monitor"), step.publish());
  driver.after(step.tenantMode("enforce"), step.read("crm_get", { agent: "stranger" }));
  driver.after(step.degraded(step.read(), { sender: "other", number: 1000 }, true));
  driver.after(step.degraded(step.publish({ session: "clean" }), { sender: "other", number: 1001 }, false));
  driver.after(step.tokenRequested(), step.cleared(), run.mandated(), run.started(), run.ended("root"));
  const capability = driver.mint(step.read("wiki_get", step.minting()));
  driver.after(step.presented(capability), step.presented(capability));
  driver.after(step.signInProviderSet());
  driver.after(step.personSignedIn("person_1", driver.history.length, { name: "dana@acme.com" }));
  const stranger = { action: "sign-in.start", target: "max@acme.com", reason: "max@acme.com is in no group" };
  driver.after(step.signedOut("person_1"), step.byKey(null, step.event("ActionRefused", stranger)));
  const mailed = step.mail("eve@rival.io", { session: "s2" });
  driver.after(step.read("crm_get", { session: "s2" }), step.degraded(mailed, { sender: "other", number: 1002 }, true));
  const refusal = { action: "policy.save", target: "policy", reason: "it takes an admin key" };
  driver.after(step.byKey("runtime", step.event("ActionRefused", refusal)), step.revoked("runtime"));
  driver.rule(step.read());
  return [...eventsIn(driver), testEvent("0123456789abcdef0123456789abcdef-0", "acme", "siem", driver.nowMs)];
}
