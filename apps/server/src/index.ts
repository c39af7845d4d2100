export { addDoctor } from "./commands/doctor.ts";
export { addKeyring } from "./commands/keyring.ts";
export { addRepair } from "./commands/repair.ts";
export { addServe } from "./commands/serve.ts";
