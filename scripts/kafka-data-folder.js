// Chooses the data folder for `npm run start:kafka`. A folder goes with one log, and `npm start` uses .headgate.
import { existsSync } from "node:fs";

const has = (name) => existsSync(`.headgate/${name}`);
// Release 0.1.0 used .headgate for both, and what it or `keyring create` left there must stay in use.
const isInUse = has("spool-kafka.sqlite") || has("audit-kafka");
const isPrepared = has("keyring.json") && !has("log.sqlite") && !existsSync(".headgate-kafka");

if (!process.env.HEADGATE_DATA_DIR?.trim() && !isInUse && !isPrepared) {
  process.env.HEADGATE_DATA_DIR = ".headgate-kafka";
  console.log("The data folder is .headgate-kafka. It has its own keys and policies, apart from those of `npm start`.");
}
