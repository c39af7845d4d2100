/** The commands that run Headgate and look after its data. The CLI adds them to the `headgate` program. */

export { addDoctor } from "./commands/doctor.ts";
export { addKeyring } from "./commands/keyring.ts";
export { addRepair } from "./commands/repair.ts";
export { addServe } from "./commands/serve.ts";
