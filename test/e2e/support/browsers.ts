/** What a browser does in a sign-in, over plain HTTP. */
import { Client } from "../../support/client.ts";
import { OPENID, SIGN_IN } from "./http.ts";

/** Where the browser says that its page is. It is never called. */
export const CONSOLE = "http://console.example";

class CookieJar extends Map<string, string> {
  get header() {
    return Array.from(this, (pair) => pair.join("=")).join("; ");
  }

  keep(headers: Headers) {
    for (const line of headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line);
      if (value) this.set(name, value);
      else this.delete(name);
    }
  }
}

/** It has no key, and sends its cookies and its CSRF token as the console does. */
export class Browser extends Client {
  cookies = new CookieJar();
  csrfToken = "";

  constructor(url: string) {
    super(url, undefined);
  }

  /** One that holds the same cookies now, and hears of no change to them. */
  copy(url = this.url) {
    return Object.assign(new Browser(url), { cookies: new CookieJar(this.cookies), csrfToken: this.csrfToken });
  }

  override async send(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const answer = await super.send(method, path, body, {
      cookie: this.cookies.header,
      "x-csrf-token": this.csrfToken,
      "sec-fetch-site": "same-origin",
      ...(method !== "GET" && { origin: CONSOLE }),
      ...headers,
    });
    this.cookies.keep(answer.headers);
    this.csrfToken = answer.json?.sign_in?.csrf_token ?? this.csrfToken;
    return answer;
  }

  async who() {
    return (await this.ok("GET", SIGN_IN)).sign_in;
  }

  async leaveForProvider(tenant_id: string) {
    return new URL((await this.ok("POST", `${OPENID}/start`, { tenant_id })).authorization_url);
  }

  comeBack(query: string) {
    return this.send("POST", `${OPENID}/finish`, { query });
  }

  async signInAs(tenant: string, person: string) {
    return this.comeBack(await logIn(await this.leaveForProvider(tenant), person));
  }
}

export async function signedIn({ url, key }: Client) {
  const browser = new Browser(url);
  await browser.ok("POST", SIGN_IN, undefined, { "x-api-key": key });
  return browser;
}

/** Goes through the provider's pages, and gives the query with which it sends the browser back. */
export async function logIn(start: URL, person: string) {
  const cookies = new CookieJar();
  let url = start;
  while (url.origin === start.origin) {
    const form = url.pathname.startsWith("/interaction/") && { method: "POST", body: new URLSearchParams({ person }) };
    const response = await fetch(url, { redirect: "manual", headers: { cookie: cookies.header }, ...form });
    const [page, next] = [await response.text(), response.headers.get("location")];
    if (!next) throw new Error(`the provider answered ${response.status}: ${page.slice(-500)}`);
    cookies.keep(response.headers);
    url = new URL(next, url);
  }
  return url.search;
}
