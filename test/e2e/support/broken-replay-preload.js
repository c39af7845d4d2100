/** The replay service's threads cannot read the story's policy for as long as the data folder has a file named `broken`. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isMainThread } from "node:worker_threads";

const { parse } = JSON;

if (!isMainThread) {
  JSON.parse = (text, reviver) => {
    const isBroken =
      String(text).includes("never-publish") && existsSync(join(process.env.HEADGATE_DATA_DIR, "broken"));
    if (isBroken) throw new Error("the thread is broken");
    return parse(text, reviver);
  };
}
