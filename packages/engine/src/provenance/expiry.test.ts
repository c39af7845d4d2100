import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sessionOfMandate } from "../state/index.ts";
import { policyOf, Scene } from "../testing/scene.ts";
import { cleared, deleted, wait } from "../testing/steps.ts";

const DAY = 86_400;
const ORIGINS = ["prompt", "trusted", "untrusted", "nowhere"];
const rule = (id, guard) => ({ id, after: "anything", destination: { tools: "send" }, action: "warn", ...guard });
const SOURCES = {
  apps: { inbox: { tools: "inbox", untrusted: true } },
  trusted_fields: [{ tools: "contacts", fields: "email" }],
};
const POLICY = { ...SOURCES, rules: ORIGINS.map((id) => rule(id, { when: { param: "to", from: id } })) };
const KNOWN_ONLY = { ...SOURCES, rules: [rule("unknown", { unless: { param: "to", from: ["prompt", "trusted"] } })] };

const [KIM, EVE] = ["kim@example.com", "eve@example.net"];
const fired = (scene, to, options) => scene.fired("send", { to }, options);
const printsKept = ({ driver }) => driver.tenant.read("Origins", "origins/s1")?.fingerprintSets.length ?? 0;

describe("with no session_ttl_seconds", () => {
  test("fingerprints last a day after the last call, and are then dropped", () => {
    const scene = new Scene(KNOWN_ONLY).prompt(KIM);
    for (let day = 0; day < 3; day++) expect(fired(scene.after(wait(DAY - 1)), KIM)).toStrictEqual([]);
    expect(printsKept(scene.after(wait(1.125 * DAY)))).toBe(0);
    expect(fired(scene, KIM)).toStrictEqual(["unknown"]);
  });

  test("a resumed session gains trust again from new prompts and look-ups", () => {
    const scene = new Scene(KNOWN_ONLY).read("contacts", { email: KIM }).after(wait(29 * DAY));
    expect(fired(scene, KIM)).toStrictEqual(["unknown"]);
    scene.prompt("dana@example.com").read("contacts", { email: "lee@example.com" });
    expect(fired(scene, ["dana@example.com", "lee@example.com"])).toStrictEqual([]);
  });

  test("a resumed session cannot vouch for what it wrote weeks before", () => {
    const scene = new Scene(KNOWN_ONLY).read("save_note", "ok", { params: { text: EVE } });
    scene.after(wait(29 * DAY)).read("contacts", { email: EVE });
    expect(fired(scene, EVE)).toStrictEqual(["unknown"]);
  });

  test("a value may still be from untrusted text that is gone, even once the same tool has been read again", () => {
    const scene = new Scene(POLICY).read("inbox", EVE).after(wait(2 * DAY));
    expect(fired(scene, EVE)).toContain("untrusted");
    expect(fired(scene.read("inbox", "other text"), EVE)).toContain("untrusted");
  });

  test("a session that has ended starts with no doubt", () => {
    const scene = new Scene(POLICY).read("inbox", EVE).after(wait(34 * DAY));
    expect(fired(scene.prompt(KIM), EVE)).toStrictEqual(["nowhere"]);
  });
});

test("an explicit session_ttl_seconds holds for fingerprints too", () => {
  const scene = new Scene({ ...KNOWN_ONLY, session_ttl_seconds: 10 * DAY }).prompt(KIM);
  expect(fired(scene.after(wait(10 * DAY - 1)), KIM)).toStrictEqual([]);
});

test("a mandate's session, which outlasts session_ttl_seconds, keeps what it wrote", () => {
  const session = sessionOfMandate("m1");
  const scene = new Scene({ ...KNOWN_ONLY, session_ttl_seconds: 60 });
  scene.read("save_note", "ok", { session, params: { text: EVE } }).after(wait(29 * DAY));
  expect(fired(scene.read("contacts", { email: EVE }, { session }), EVE, { session })).toStrictEqual(["unknown"]);
});

test("text that was read before the policy asked for origins stays in doubt when its tool is read again", () => {
  const scene = new Scene(POLICY).after(deleted());
  scene.verdict("inbox");
  scene.after(policyOf(POLICY)).read("inbox", "other text");
  expect(fired(scene, EVE)).toStrictEqual(["untrusted", "nowhere"]);
});

test("a session that the first release stored, with what it wrote beside its fingerprints, still knows that", () => {
  const scene = new Scene(KNOWN_ONLY).prompt(KIM).read("save_note", "ok", { params: { text: EVE } });
  const { entities } = scene.driver;
  const [origins, writes] = ["origins", "written"].map((name) => `acme/Origins/${name}/s1`);
  const stored = entities.get(origins);
  entities.set(origins, { ...stored, state: { ...stored.state, written: entities.get(writes).state.written } });
  entities.delete(writes);
  expect(fired(scene, KIM)).toStrictEqual([]);
  expect(fired(scene.after(wait(2 * DAY)).read("contacts", { email: EVE }), EVE)).toStrictEqual(["unknown"]);
});

test("losing fingerprints never lifts a rule that they would have set off, under any condition on origins", () => {
  const subsets = Array.from({ length: 14 }, (_, n) => ORIGINS.filter((_origin, bit) => (n + 1) & (1 << bit)));
  const rules = subsets.flatMap((origins) =>
    ["when", "unless"].flatMap((guard) =>
      ["from", "not_from"].map((test) =>
        rule([guard, test, ...origins].join("-"), { [guard]: { param: "to", [test]: origins } }),
      ),
    ),
  );
  const values = [KIM, EVE, "lee@example.org"];
  const ACTS = {
    prompt: (scene, value) => scene.prompt(value),
    lookUp: (scene, value) => scene.read("contacts", { email: value }),
    readMail: (scene, value) => scene.read("inbox", value),
    write: (scene, value) => scene.read("save_note", "ok", { params: { text: value } }),
    clear: (scene) => scene.after(cleared()),
    pause: (scene) => scene.after(wait(2 * DAY)),
  };
  const act = fc.tuple(fc.constantFrom(...Object.keys(ACTS)), fc.constantFrom(...values));
  let stricter = 0;
  const property = fc.property(fc.array(act, { minLength: 3, maxLength: 12, size: "max" }), (acts) => {
    const losing = new Scene({ ...SOURCES, rules });
    const keeping = new Scene({ ...SOURCES, rules, session_ttl_seconds: 30 * DAY });
    for (const [name, value] of acts) for (const scene of [losing, keeping]) ACTS[name](scene, value);
    for (const value of values) {
      const [actual, due] = [fired(losing, value), fired(keeping, value)];
      expect(due.filter((id) => !actual.includes(id))).toStrictEqual([]);
      stricter += Number(actual.length > due.length);
    }
  });
  fc.assert(property, { seed: 15, numRuns: 150 });
  expect(stricter).toBeGreaterThan(50);
});
