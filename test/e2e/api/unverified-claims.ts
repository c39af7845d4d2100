import { describe, expect, test } from "vitest";
import { Browser } from "../support/browsers.ts";
import { refusal, SIGN_IN_PROVIDER } from "../support/http.ts";

const BOSS = "boss@acme.example";

export function describeUnverifiedClaims(newTenant, providerOf) {
  async function withProvider(settings) {
    const { id, admin } = await newTenant();
    await admin.ok("PUT", SIGN_IN_PROVIDER, { ...providerOf().settings, ...settings });
    return (claims) => {
      providerOf().people.visitor = claims;
      return new Browser(admin.url).signInAs(id, "visitor");
    };
  }

  describe("an address that the provider has not verified", () => {
    test("gives no role", async () => {
      const signIn = await withProvider({ groups_claim: "email", admin_groups: [BOSS] });
      for (const email_verified of [false, "false", undefined]) {
        expect(await refusal(signIn({ email: BOSS, email_verified }))).toBe(
          "403 Acme ID does not say that it has verified the 'email' of visitor",
        );
      }
      for (const email_verified of [true, "true"])
        expect((await signIn({ email: BOSS, email_verified })).json.sign_in).toMatchObject({
          name: BOSS,
          role: "admin",
        });
    });

    test("is not the name under which a person votes, in any claim", async () => {
      const person = { email: BOSS, name: BOSS, groups: ["legal"] };
      const [byEmail, byName] = [await withProvider({}), await withProvider({ name_claim: "name" })];
      expect((await byEmail({ ...person, email_verified: undefined })).json.sign_in.name).toBe("visitor");
      expect((await byName({ ...person, email_verified: false })).json.sign_in.name).toBe("visitor");
    });
  });
}
