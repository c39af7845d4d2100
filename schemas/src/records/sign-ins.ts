/** The records of sign-ins to the console. */

import { type Infer, list, long, nullable, record, string } from "../builder.ts";
import { Sealed } from "./vocabulary.ts";

export const SignInTerms = record("SignInTerms", "An OpenID provider, and the groups that give each role.", {
  name: string,
  issuer: string,
  clientId: string,
  clientSecret: nullable(Sealed),
  scopes: list(string),
  nameClaim: string,
  groupsClaim: string,
  adminGroups: list(string),
  approverGroups: list(string),
});
export type SignInTerms = Infer<typeof SignInTerms>;

export const SignInProvider = record("SignInProvider", "The saved OpenID provider.", {
  terms: SignInTerms,
  /** The sequence of the decision that saved it. */
  sequence: long,
});

const SignIn = record("SignIn", "One signed-in browser. A person's sign-in ends when the provider is saved again.", {
  digest: string,
  providerSequence: nullable(long),
  atMs: long,
  expiresAtMs: long,
});
export type SignIn = Infer<typeof SignIn>;

export const SignIns = record("SignIns", "The latest sign-ins of one key or person, oldest first.", {
  keyId: string,
  latest: list(SignIn),
});
