import { join } from "node:path";
import { bundle, ROOT } from "./bundle.ts";

await bundle(join(ROOT, "dist"));
