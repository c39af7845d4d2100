// Appends until it is killed, and prints each offset once it is acknowledged.
import { openSqliteLog } from "../sqlite/log.ts";
import { events, record, silent } from "./records.ts";

const log = openSqliteLog({ ...JSON.parse(process.argv[2]), logger: silent });
for (let count = 0; ; count++) console.log(String(await log.append(events, [record(`${count}`)])));
