import { join } from "node:path";
import { bundle, compileClient, ROOT } from "./bundle.ts";

await Promise.all([bundle(join(ROOT, "dist")), compileClient(join(ROOT, "dist/client"))]);
