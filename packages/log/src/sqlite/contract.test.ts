import { describeLog } from "../testing/contract.ts";
import { scratchFile } from "../testing/scratch.ts";
import { openSqliteLog } from "./log.ts";

describeLog("sqlite", () => {
  const file = scratchFile();
  return (logger) => openSqliteLog({ file, logger });
});
