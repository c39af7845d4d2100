/** React state that is stored in the browser's session storage. */

import { useState } from "react";
import { useSignIn } from "../../sign-in/current.ts";

/**
 * State that outlasts a reload and an expired sign-in, for this tenant in this tab of the browser. The flag is false
 * once the browser has refused to store it.
 */
export function useSessionStorage<Value>(name: string): [Value | null, (value: Value | null) => void, boolean] {
  const key = `headgate.policy.${name}.${useSignIn().tenant_id}`;
  const [kept, setKept] = useState(() => ({ value: load<Value>(key), isStored: true }));
  return [kept.value, (value) => setKept({ value, isStored: store(key, value) }), kept.isStored];
}

function load<Value>(key: string): Value | null {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

function store(key: string, value: unknown): boolean {
  try {
    // First, so that an older value cannot come back in the place of one that is too large.
    sessionStorage.removeItem(key);
    if (value !== null) sessionStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
