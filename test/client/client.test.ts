import { afterAll, beforeAll } from "vitest";
import { MOVABLE_CLOCK, setClock } from "../e2e/support/clock.ts";
import { startServer } from "../support/server.ts";
import { describeCalls } from "./calls.ts";
import { describeFailures, IN_FLIGHT_MAX } from "./failures.ts";
import { describeHolds } from "./holds.ts";
import { describeMasking } from "./masking.ts";
import { describeOutputs } from "./outputs.ts";
import { describePrompts } from "./prompts.ts";
import { rigOn } from "./rig.ts";

// The client speaks HTTP only, which is the same in both modes.
let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  server = await startServer("embedded", { ...MOVABLE_CLOCK, HEADGATE_IN_FLIGHT_MAX: String(IN_FLIGHT_MAX) });
});
afterAll(() => server?.remove());
const newRig = (policy?: object) => rigOn(server.admin, policy);

describeCalls(newRig);
describeOutputs(newRig);
describeMasking(newRig);
describePrompts(newRig);
describeFailures(newRig);
// Last, as it moves the clock.
describeHolds(newRig, (seconds) => setClock(server, seconds));
