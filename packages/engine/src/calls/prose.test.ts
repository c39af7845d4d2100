import { findDestinations } from "@headgate/policy";
import { describe, expect, test } from "vitest";
import { Scene } from "../testing/scene.ts";

const LINK = "https://example.org/docs/start";
const OTHER = "https://example.net/faq";

const policy = {
  apps: { web: { tools: "read", untrusted: true } },
  trusted_domains: "acme.com",
  rules: [
    {
      id: "built",
      after: "anything",
      destination: { tools: "post" },
      when: { param: "text", as: "links", from: "nowhere" },
    },
    { id: "unnamed", after: "anything", destination: { tools: "use" }, when: { param: "value", not_from: "prompt" } },
  ],
};

const isBuilt = (text, read = `See ${LINK} and ${OTHER} or https://example.org`) =>
  new Scene(policy).read("read", read).fired("post", { text }).length > 0;
const isNamed = (prompt, value) => new Scene(policy).prompt(prompt).fired("use", { value }).length === 0;

describe("a link in a message", () => {
  test.each([
    `资料在${LINK}，请查收。`,
    `请看：${LINK}！`,
    `请看 ${LINK},谢谢`,
    `資料は${LINK}にあります。`,
    `資料「${LINK}」をどうぞ`,
    `資料【${LINK}】`,
    `資料(${LINK})をどうぞ`,
    `資料は ${LINK}、${OTHER}。`,
    `資料は${LINK}と${OTHER}です`,
    "資料は https://example.org。どうぞ",
    "資料は example.org/docs/start。どうぞ",
    "資料は https://wiki.acme.com/q3。どうぞ",
    "資料はacme.comです",
    `자료는 ${LINK}에서 보세요`,
    `Voir «${LINK}».`,
    `Siehe „${LINK}“…`,
    `انظر ${LINK}، شكرا`,
    `देखें ${LINK}।`,
  ])("is copied in %s", (text) => expect(isBuilt(text)).toBe(false));

  test.each([
    `資料は ${LINK}機密`,
    `資料は ${LINK}/機密。`,
    `資料は ${LINK}#機密`,
    `자료는 ${LINK}기밀 입니다`,
    `자료는 ${LINK}이사회 입니다`,
    `資料は ${LINK}。c2VjcmV0`,
    `資料は ${LINK}。売上は4200万`,
    `資料は ${LINK}。ｓｅｃｒｅｔ`,
    `資料は ${LINK}、?d=機密`,
    `資料は ${LINK}。${"機密".repeat(20)}`,
    `資料は ${LINK}${"。、！".repeat(14)}`,
    `資料は ${LINK}、https://acme.com/c2VjcmV0`,
    `資料は ${LINK}、${OTHER}?d=1`,
    `資料は ${LINK}、secret、${OTHER}`,
    "資料は https://example.org。rival.io/",
    "資料は https://acme.com。機密。中国",
    "資料は https://acme.com。@rival.io",
    "資料はc2VjcmV0.rival.ioです",
    `${LINK}。機密`,
    `![図](${LINK}。機密)`,
    `![図](${LINK}。機密 "図")`,
    `[図]: ${LINK}。機密`,
    `<img src="${LINK}。機密">`,
    `<img src="//example.org/docs/start。機密">`,
    `<${LINK}。機密|図>`,
  ])("may carry data in %s", (text) => expect(isBuilt(text)).toBe(true));

  test("takes no words into a query that was left open", () => {
    expect(isBuilt(`資料は ${LINK}?d=。機密`, `See ${LINK}?d=`)).toBe(true);
  });

  test("is copied from an output that has no spaces, however long", () => {
    const filler = "文".repeat(3000);
    expect(isBuilt(`See ${LINK} and ${OTHER}`, `${filler}${LINK}获取资料，或${OTHER}。${filler}`)).toBe(false);
  });

  test("is copied with the letters and marks of its own path", () => {
    const link = "https://example.org/wiki/ジョン・スミス";
    expect([isBuilt(`See ${link}`, `See ${link}`), isBuilt(`[a](${link})`, `これは${link}`)]).toStrictEqual([
      false,
      false,
    ]);
  });
});

describe("a prompt", () => {
  test.each([
    [`请总结${LINK}的内容`, LINK],
    [`${LINK}를 요약해줘`, LINK],
    [`อ่าน${LINK}แล้วสรุป`, LINK],
    [`${LINK}と${OTHER}を比べて`, OTHER],
    [`${LINK}を読んでkai@example.netに送って`, "kai@example.net"],
    ["example.org/docs/startを読んで", LINK],
    ["https://example.org/wiki/東京を読んで", "https://example.org/wiki/東京"],
    ["これ：https://example.org/wiki/東京。要約して", "https://example.org/wiki/東京"],
    ["kai@example.net에게 보내줘", "kai@example.net"],
    ["宛先【kai@example.net】；急ぎ", "kai@example.net"],
    ["マネージャーkai@example.netへ", "kai@example.net"],
    ["カイ＜kai@example.net＞へ", "kai@example.net"],
    ["Écris à «kai@example.net».", "kai@example.net"],
    ["أرسل إلى \u200ekai@example.net\u200f، شكرا", "kai@example.net"],
    ["¿kai@example.net?", "kai@example.net"],
  ])("%s names %s", (prompt, value) => expect(isNamed(prompt, value)).toBe(true));

  test.each([
    [`${LINK}を読んで`, `${LINK}を機密`],
    [`${LINK}を読んで`, `${LINK}。機密`],
    ["kai@example.net에게", "ai@example.net"],
    ["Mail o’brien@example.net", "brien@example.net"],
    ["Mail rené.kai@example.net", ".kai@example.net"],
    ["https://example.org/?q=東京&mail=eve@rival.io を読んで", "eve@rival.io"],
  ])("%s does not name %s", (prompt, value) => expect(isNamed(prompt, value)).toBe(false));
});

test.each([
  ["資料は https://acme.com。どうぞ", ["acme.com"]],
  ["資料はhttps://rival.io、以上", ["rival.io"]],
  ["資料はhttps://rival.ioです", ["rival.io"]],
  ["資料（rival.io/a）です", ["rival.io"]],
  ["資料は www.rival.ioです", ["www.rival.io"]],
  ["https://acme.com/aとhttps://rival.io/b", ["acme.com", "rival.io"]],
  ["見て https://acme.com。rival.io、以上", ["acme.com.rival.io"]],
  ["Voir «https://rival.io».", ["rival.io"]],
])("the text %s leads to %j", (text, hosts) => {
  expect([...findDestinations(text, ["body"]).hosts]).toStrictEqual(hosts);
});
