/** Holds what each client heard against the log, and against what other clients had heard before it asked. */
import { type Entry, grouped, type History, type Operation, type Violation, violation } from "./history.ts";

const UNLOGGED = new Set(["query", "read-policy", "browse", "replay", "verify-chain"]);
/** What a gateway call logs beside its verdict. */
const ASIDES = new Set(["RunShown", "OutputRecorded", "NothingChanged"]);

export function* checkAnswers(history: History, counted: Entry[]): Iterable<Violation> {
  const decided = grouped(counted, (entry) => entry.operation);
  const reached = grouped(history.reached, (id) => id);
  for (const [tenant, operations] of grouped(history.operations, (operation) => operation.tenant)) {
    const answers = new TenantAnswers(operations, decided, history.tenants[tenant].failsClosed);
    for (const operation of operations) yield* answers.check(operation, reached.get(operation.id)?.length ?? 0);
    yield* answers.checkOrder();
  }
}

class TenantAnswers {
  readonly #operations: Operation[];
  readonly #decided: Map<number, Entry[]>;
  readonly #failsClosed: boolean;
  readonly #revocations: Map<string, Operation[]>;
  readonly #saves: Operation[];

  constructor(operations: Operation[], decided: Map<number, Entry[]>, failsClosed: boolean) {
    this.#operations = operations;
    this.#decided = decided;
    this.#failsClosed = failsClosed;
    this.#revocations = grouped(
      operations.filter((operation) => operation.kind === "revoke"),
      ({ target }) => target,
    );
    this.#saves = operations.filter(({ kind }) => kind === "save-policy");
  }

  *check(operation: Operation, timesReached: number): Iterable<Violation> {
    const entries = this.#entriesOf(operation);
    const verdicts = entries.filter(({ kind }) => kind === "CallJudged" || kind === "CapabilityJudged");
    if (verdicts.length > 1) yield violation([3], operation, `it was judged ${verdicts.length} times`);
    if (timesReached > Number(verdicts[0]?.said === "pass"))
      yield violation(
        [4],
        operation,
        `it reached its tool ${timesReached} times, on ${verdicts[0]?.said ?? "no verdict"}`,
      );

    // The gateway does not mark a degraded answer, so only the log can tell.
    const isWavedOn = entries.some(({ kind, said }) => kind === "DegradedAnswerRecorded" && said === "pass");
    if (operation.kind === "run-call" && isWavedOn)
      yield violation([4, "degraded"], operation, "a run's call was allowed with no decision");

    if (operation.kind === "typo") {
      if (operation.said === "pass") yield violation([9], operation, "it left out a field, and was allowed");
      return;
    }
    if (operation.ending === "degraded") yield* this.#checkDegraded(operation, entries);
    if (operation.ending !== "answered") return;
    if (operation.kind === "read-policy") yield* this.#checkPolicyRead(operation);
    else if (operation.kind === "browse") yield* this.#checkBrowsing(operation);
    else if (operation.kind === "trespass") {
      if (operation.said !== "403") yield violation([8], operation, `a runtime key was answered ${operation.said}`);
    } else if (operation.kind === "query" || operation.kind === "change") {
      if (operation.said !== "done") yield violation(["false block"], operation, `it was answered ${operation.said}`);
      else if (operation.kind === "change") yield* this.#checkRecorded(operation, entries);
    } else if (!UNLOGGED.has(operation.kind)) yield* this.#checkRecorded(operation, entries);
  }

  /** What was answered before an operation began stands before it in the log. */
  *checkOrder(): Iterable<Violation> {
    const heard = this.#operations
      .filter((operation) => operation.ending === "answered" && this.#entriesOf(operation).length > 0)
      // The front refuses a key of the wrong scope itself, even if the audit's record of that is late. It changes nothing.
      .filter(({ kind }) => kind !== "trespass")
      .sort((a, b) => a.completedAtMs - b.completedAtMs);
    const placeOf = (operation: Operation) => this.#entriesOf(operation)[0]?.sequence;
    let [next, latest] = [0, heard[0]];
    for (const operation of this.#operations.toSorted((a, b) => a.invokedAtMs - b.invokedAtMs)) {
      for (; next < heard.length && heard[next].completedAtMs < operation.invokedAtMs; next++) {
        if (placeOf(heard[next]) > placeOf(latest)) latest = heard[next];
      }
      if (next > 0 && placeOf(operation) < placeOf(latest))
        yield violation([2], operation, `it was decided before operation ${latest.id}, which had been answered`);
    }
  }

  *#checkRecorded(operation: Operation, entries: Entry[]): Iterable<Violation> {
    const { kind, said } = operation;
    const answering = entries.filter(
      (entry) => entry.kind !== "DegradedAnswerRecorded" && !(kind === "run-call" && ASIDES.has(entry.kind)),
    );
    if (answering.some((entry) => entry.said === said)) return;
    // A scan that lands just after its front gave up on it is better than the client was told.
    if (kind === "output" && said === "unscanned" && answering.some((entry) => entry.kind === "OutputRecorded")) return;
    // A front refuses a key that it knows to be revoked, and an expired token, by itself.
    if (said === "401" && this.#mayBeRevoked(operation.keyId, operation)) return;
    if (kind === "verify" && said === "expired") return;
    const logged = entries.map((entry) => `${entry.kind} ${entry.said}`).join(", ") || "nothing";
    yield violation([1], operation, `it was answered ${said}, and the log has ${logged}`);
  }

  *#checkDegraded(operation: Operation, entries: Entry[]): Iterable<Violation> {
    const kind = operation.kind === "output" ? "OutputRecorded" : "DegradedAnswerRecorded";
    const isAllowed = operation.said === "pass";
    const isRecorded = entries.some(
      (entry) => entry.kind === kind && (kind === "OutputRecorded" || entry.said === "pass"),
    );
    if (isAllowed && !isRecorded) yield violation(["degraded"], operation, "a degraded allow was never recorded");

    if (operation.kind === "call" && operation.request) {
      if (isAllowed) yield violation([4, "degraded"], operation, "an approval was taken with no decision");
      return;
    }
    const tool = operation.kind === "call" ? operation.tool : null;
    // A front may not have heard of the latest policy, or that an agent is disabled.
    if (tool === "mail-partner" && this.#failsClosed) return;
    const mustBlock = this.#failsClosed && tool !== "mail-inside";
    if (isAllowed && mustBlock) yield violation([9], operation, "it was allowed with no decision, under the defaults");
    if (!isAllowed && !mustBlock && !(operation.kind === "call" && this.#mayRefuseAgent(operation)))
      yield violation(["degraded", "false block"], operation, "it was blocked, and should have failed open");
  }

  /**
   * A front refuses an agent that has been disabled, and one that was registered while the front was cut off. It must
   * know of a registration once it has passed on a later verdict.
   */
  #mayRefuseAgent(call: Extract<Operation, { kind: "call" }>): boolean {
    if (this.#mayBeRevoked(call.agent, call)) return true;
    const registration = this.#operations.find((each) => each.kind === "change" && each.registers === call.agent);
    if (!registration) return false;
    const hasHeard = (other: Operation) =>
      other.front === call.front &&
      other.ending === "answered" &&
      other.invokedAtMs > registration.completedAtMs &&
      other.completedAtMs < call.invokedAtMs &&
      this.#entriesOf(other).some(({ kind }) => kind === "CallJudged");
    return !this.#operations.some(hasHeard);
  }

  /** The policy's description is the id of the operation that saved it. */
  *#checkPolicyRead(read: Operation): Iterable<Violation> {
    const placeOf = (save?: Operation) => (save && this.#entriesOf(save)[0]?.sequence) ?? 0;
    const shown = this.#saves.find(
      ({ id, invokedAtMs }) => `saved by ${id}` === read.said && invokedAtMs < read.completedAtMs,
    );
    const missed = this.#saves.find((save) => isDoneBefore(save, read) && placeOf(save) > placeOf(shown));
    if (missed) yield violation([2], read, `it shows "${read.said}", after operation ${missed.id} was answered`);
    else if (placeOf(shown) === 0) yield violation([1], read, `it shows "${read.said}", which the log does not have`);
  }

  *#checkBrowsing(visit: Extract<Operation, { kind: "browse" }>): Iterable<Violation> {
    const signOut = this.#revocations.get(visit.signIn)?.find((each) => isDoneBefore(each, visit));
    if (visit.said === "done" && signOut) yield violation([2], visit, `operation ${signOut.id} had signed it out`);
    if (visit.said !== "done" && !(visit.said === "401" && this.#mayBeRevoked(visit.signIn, visit)))
      yield violation(["false block"], visit, `it was answered ${visit.said}`);
  }

  #mayBeRevoked(target: string | undefined, { completedAtMs }: Operation): boolean {
    return this.#revocations.get(target)?.some(({ invokedAtMs }) => invokedAtMs < completedAtMs) ?? false;
  }

  #entriesOf({ id }: Operation): Entry[] {
    return this.#decided.get(id) ?? [];
  }
}

function isDoneBefore(earlier: Operation, later: Operation): boolean {
  return earlier.ending === "answered" && earlier.said === "done" && earlier.completedAtMs < later.invokedAtMs;
}
