/** Builds `dist`: the command and its worker threads, the client, and the console. */

import { join } from "node:path";
import { bundle, compileClient } from "./bundle.ts";
import { buildConsole } from "./console.ts";
import { ROOT } from "./output.ts";

const dist = join(ROOT, "dist");
await Promise.all([bundle(dist), compileClient(join(dist, "client")), buildConsole(join(dist, "console"))]);
