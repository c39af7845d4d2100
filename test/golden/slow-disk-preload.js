/** The embedded log's syncs do not return for as long as the data folder has a file named `slow`. */
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";

const { fdatasync } = fs;
fs.fdatasync = function whenQuickAgain(descriptor, done) {
  if (fs.existsSync(join(process.env.HEADGATE_DATA_DIR, "slow"))) setTimeout(whenQuickAgain, 20, descriptor, done);
  else fdatasync(descriptor, done);
};
syncBuiltinESMExports();
