import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createKeyringFile, newKeyring, readKeyring, Sealer, withNewKey } from "./index.ts";

const keyring = newKeyring();
const plain = Buffer.from("the contract");

function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "headgate-keyring-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("another process with the keyring opens an envelope", () => {
  expect(new Sealer(keyring).open("acme", new Sealer(keyring).seal("acme", plain))).toStrictEqual(plain);
});

test("the same text never seals to the same bytes", () => {
  const [first, second] = [new Sealer(keyring), new Sealer(keyring)];
  const sealed = [first, first, second].map((sealer) => sealer.seal("acme", plain).ciphertext.toString("hex"));
  expect(new Set(sealed).size).toBe(3);
});

test("an envelope opens for no other tenant, under no other keyring, and not once changed", () => {
  const sealer = new Sealer(keyring);
  const sealed = sealer.seal("acme", plain);
  expect(() => sealer.open("globex", sealed)).toThrow("authenticate");
  expect(() => new Sealer(newKeyring()).open("acme", sealed)).toThrow("authenticate");
  expect(() => sealer.open("acme", { ...sealed, nonce: 2 })).toThrow("authenticate");
});

test("envelopes of several processes open in any order, each by its own key's id", () => {
  const [opener, ...sealers] = [1, 2, 3].map(() => new Sealer(keyring));
  const [first, second] = sealers.map((sealer) => sealer.seal("acme", plain));
  for (const sealed of [first, second, second, first]) expect(opener.open("acme", sealed)).toStrictEqual(plain);
  expect(() => opener.open("acme", { ...first, keyId: "2" })).toThrow("no sealing key '2'");
});

test("digests and fingerprints are those that release 0.1.0 stored", () => {
  const sealer = new Sealer({ ...newKeyring(), digestKey: "A".repeat(43) });
  expect([sealer.digest("api key", "é€"), sealer.digest("arguments a", Buffer.from("{}"))]).toStrictEqual([
    "lKqwxElaEc1BIRWDCeWjoKlCux_mXuGW1OrXejFWxbU",
    "WnIeedFnOYVGAY7FrrS-E7AgE5CctRP6XZmLizLVLCY",
  ]);
  expect(sealer.fingerprint("a", "session")("word")).toBe(51405977713072);
});

test("after a rotation, old envelopes open and digests stay", () => {
  const before = new Sealer(keyring);
  const added = withNewKey(keyring);
  const after = new Sealer({ ...added.keyring, sealWith: added.keyId });
  expect(after.open("acme", before.seal("acme", plain))).toStrictEqual(plain);
  expect(new Sealer(added.keyring).open("acme", after.seal("acme", plain))).toStrictEqual(plain);
  expect(() => before.open("acme", after.seal("acme", plain))).toThrow("no sealing key '2'");
  expect(after.digest("key", "x")).toBe(before.digest("key", "x"));
  expect(after.digest("key", "x")).not.toBe(after.digest("arguments", "x"));
});

test("a keyring file is private, and is never overwritten", () => {
  const folder = scratchFolder();
  const file = join(folder, "keyring.json");
  createKeyringFile(file);
  const first = readKeyring(file);
  expect(() => createKeyringFile(file)).toThrow("EEXIST");
  expect(readKeyring(file)).toStrictEqual(first);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readdirSync(folder)).toStrictEqual(["keyring.json"]);
});

test.each(["utf8", "utf16le"])("a keyring that an editor saved with a byte order mark is read: %s", (encoding) => {
  const file = join(scratchFolder(), "keyring.json");
  writeFileSync(file, `\uFEFF${JSON.stringify(keyring)}\r\n`, encoding);
  expect(readKeyring(file)).toStrictEqual(keyring);
});

test("a damaged keyring is refused without quoting it", () => {
  const file = join(scratchFolder(), "keyring.json");
  writeFileSync(file, '{"digestKey": hunter2}');
  expect(() => readKeyring(file)).toThrow(new Error(`${file} is not a keyring: not JSON`));
});
