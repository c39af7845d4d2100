/** The `headgate serve` command. */

import { Argument, type Command } from "@commander-js/extra-typings";
import { SERVICES } from "../services.ts";

/** Adds `headgate serve` to the program. */
export function addServe(program: Command, version: string): void {
  program
    .command("serve")
    .description("run Headgate, or only the services named")
    .addArgument(new Argument("[services...]", "these need HEADGATE_KAFKA_BROKERS").choices(SERVICES))
    .option("--kafka", "run on Kafka and Redis: those in the environment, or else local ones")
    .action(async (services, { kafka }) => {
      // Loaded here, so that the other commands start quickly.
      const { serve } = await import("../serve/serve.ts");
      await serve(services, kafka === true, version);
      // A worker thread or a socket that is still closing must not keep a stopped server alive.
      process.exit(0);
    });
}
