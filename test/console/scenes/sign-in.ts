import { button, field, press, type } from "../support/browser.ts";

export const scenes = [
  { name: "sign-in", isSignedOut: true, place: () => "/", states: ["empty", "failing"] },
  {
    name: "sign-in-refused",
    isSignedOut: true,
    place: () => "/?tenant=acme",
    states: ["full"],
    async prepare(page) {
      await type(field(page, "API key"), "hg_admin_wrong");
      await press(button(page, "Sign in"));
      await page.getByRole("alert").waitFor();
    },
  },
  { name: "not-found", place: () => "/nowhere", states: ["full"] },
];
