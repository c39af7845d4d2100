/** Each sync of the embedded log takes as many milliseconds as the data folder's file `slow` says, while there is one. */
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";

const { fdatasync } = fs;
const file = join(process.env.HEADGATE_DATA_DIR, "slow");

fs.fdatasync = (descriptor, done) => {
  if (fs.existsSync(file)) setTimeout(fdatasync, Number(fs.readFileSync(file, "utf8")), descriptor, done);
  else fdatasync(descriptor, done);
};
syncBuiltinESMExports();
