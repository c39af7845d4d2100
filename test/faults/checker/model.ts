/** One tenant under the harness's policy, as the manual describes it. It shares no code with the engine. */
import { CAPABILITY_SECONDS, type Entry, type Operation, QUORUM, type Rule } from "./history.ts";

/** If the log says otherwise, that breaks `rule`. `since` is the earlier operation that was then forgotten. */
export type Expected = { said: string; rule?: Rule; since?: Operation };

type Session = {
  confidential?: Operation;
  customer?: Operation;
  ssn?: Operation;
  denied?: Operation;
  unscanned: Set<Operation>;
};

type Request = { voters: Set<string>; denied?: Operation; spent?: Operation };

const because = (said: string, rule: Rule, since?: Operation): Expected | undefined => since && { said, rule, since };

export class TenantModel {
  readonly sessions = new Map<string, Session>();
  readonly #requests = new Map<string, Request>();
  readonly #revoked = new Map<string, Operation>();
  /** The allowed uses of each capability and each mandate. */
  readonly #uses = new Map<string, Operation[]>();
  #policy: Operation | undefined;

  /** What this decision on the operation had to say, if the model has an opinion. */
  expect(operation: Operation, entry: Entry): Expected | undefined {
    if (entry.kind === "DegradedAnswerRecorded") return undefined;
    switch (operation.kind) {
      case "call":
        return (
          because("401", 2, this.#revoked.get(operation.keyId)) ??
          because("block", 2, this.#revoked.get(operation.agent)) ??
          this.#flow(operation)
        );
      case "output":
        if (entry.kind !== "OutputRecorded" || entry.said === "unscanned") return undefined;
        return operation.hasSsn ? { said: "SSN", rule: 6 } : { said: "clean" };
      case "verify":
        if (operation.completedAtMs - operation.askedForAtMs >= CAPABILITY_SECONDS * 1000 && entry.said !== "valid")
          return undefined;
        return (
          because("invalid", 4, this.#uses.get(operation.capability)?.[0]) ??
          because("invalid", 2, this.#revoked.get(operation.capability)) ?? { said: "valid" }
        );
      case "run-call": {
        if (entry.kind !== "CallJudged") return undefined;
        const revocation = operation.authority.map((id) => this.#revoked.get(id)).find(Boolean);
        const lastUnit = this.#uses.get(operation.authority[0])?.[operation.budget - 1];
        return because("RUN_INACTIVE", 2, revocation) ?? because("BUDGET_EXHAUSTED", 4, lastUnit) ?? { said: "pass" };
      }
      case "trespass":
        return { said: "403", rule: 8 };
      default:
        return undefined;
    }
  }

  /** Follows what the log says happened, right or wrong, so that one violation is reported once. */
  apply(operation: Operation, { kind, said }: Entry): void {
    if (kind === "Rejected") return;
    switch (operation.kind) {
      case "call": {
        if (said !== "pass") break;
        const session = this.#session(operation.session);
        if (operation.tool.startsWith("read-")) session.confidential ??= operation;
        if (operation.tool === "read-customer") session.customer ??= operation;
        if (operation.request && session.customer) this.#request(operation.request).spent ??= operation;
        break;
      }
      case "output": {
        if (kind !== "OutputRecorded") break;
        const session = this.#session(operation.session);
        session.unscanned[said === "unscanned" ? "add" : "delete"](operation);
        if (said === "SSN") session.ssn ??= operation;
        break;
      }
      case "clear":
        this.sessions.delete(operation.session);
        break;
      case "save-policy":
        this.#policy = operation;
        break;
      case "vote": {
        const request = this.#request(operation.request);
        if (operation.approves) request.voters.add(operation.approver);
        else if (!request.spent) request.denied = this.#session(operation.session).denied = operation;
        break;
      }
      case "revoke":
        this.#revoked.set(operation.target, operation);
        break;
      case "verify":
        if (said === "valid") this.#use(operation.capability, operation);
        break;
      case "run-call":
        if (kind === "CallJudged" && said === "pass") this.#use(operation.authority[0], operation);
    }
  }

  #flow({ tool, session: id, request }: Extract<Operation, { kind: "call" }>): Expected {
    const session = this.#session(id);
    const trustsPartner = this.#policy?.kind === "save-policy" && this.#policy.trustsPartner;
    const staysInside =
      tool === "mail-inside" || tool.startsWith("read-") || (tool === "mail-partner" && trustsPartner);
    if (staysInside) return { said: "pass" };
    const [unscanned] = session.unscanned;
    const expected =
      because("block", 2, session.ssn) ??
      because("block", 2, tool === "publish" ? session.confidential : undefined) ??
      because("block", 6, unscanned) ??
      (session.customer && this.#held(session, request));
    if (!expected) return { said: "pass" };
    return tool === "mail-garbled" ? { ...expected, rule: 6 } : expected;
  }

  #held({ customer, denied }: Session, id: string | undefined): Expected {
    if (id === undefined) return because("block", 2, denied) ?? because("pending_confirmation", 2, customer);
    const request = this.#request(id);
    return (
      because("block", 4, request.spent) ??
      because("block", 2, request.denied) ??
      (request.voters.size < QUORUM ? because("block", 4, customer) : { said: "pass" })
    );
  }

  #session(id: string): Session {
    if (!this.sessions.has(id)) this.sessions.set(id, { unscanned: new Set() });
    return this.sessions.get(id);
  }

  #request(id: string): Request {
    if (!this.#requests.has(id)) this.#requests.set(id, { voters: new Set() });
    return this.#requests.get(id);
  }

  #use(id: string, operation: Operation): void {
    this.#uses.set(id, [...(this.#uses.get(id) ?? []), operation]);
  }
}
