/** `headgate sinks`: manages sinks and their dead letters. */

import type { Command } from "@commander-js/extra-typings";
import { printJson, printLines, printNote, printTable } from "@headgate/common/terminal";
import { z } from "zod";
import { anything, request, segment } from "../api.ts";
import { printColumns, printYaml, timeOf } from "../print.ts";
import { readSinkFile } from "../sink-file.ts";
import { parseTime, TIME_HELP } from "../time-option.ts";
import { wholeNumber } from "../whole-number.ts";
import { addList, addRemove } from "./collections.ts";

const SINKS = "/v1/tenant/me/sinks";
const pathOf = (id: string): string => `${SINKS}/${segment(id)}`;

const Sink = z.looseObject({
  id: z.string(),
  type: z.string(),
  delivery: z
    .looseObject({
      status: z.string(),
      error: z.string().nullable(),
      pending_since: z.number().nullable(),
      dead_letters: z.number(),
    })
    .nullable(),
});

const DeadLetters = z.looseObject({
  dead_letters: z.array(
    z.looseObject({
      event: z.looseObject({ id: z.string(), at: z.number(), kind: z.string(), action: z.string() }),
      reason: z.string(),
    }),
  ),
  total: z.number(),
});

export function addSinks(program: Command): void {
  const sinks = program.command("sinks").description("send audit events to SIEMs, webhooks, Slack and files");

  sinks
    .command("put")
    .description("add a sink, or replace its settings")
    .argument("<id>")
    .argument("<file>", "YAML or JSON with `settings` and an optional `filter`, or - for standard input")
    .option("--since <time>", `start it anew, with the history from ${TIME_HELP}`, parseTime)
    .action(async (id, file, { since }) => {
      const body = { ...(await readSinkFile(file)), ...(since !== undefined && { since: since / 1000 }) };
      const { status } = await request(z.object({ status: z.string() }), "PUT", pathOf(id), body);
      printLines([`Sink ${id} is ${status}. Try it with: headgate sinks test ${id}`]);
    });

  sinks
    .command("test")
    .description("send a test event")
    .argument("<id>")
    .action(async (id) => {
      const Tested = z.object({ event_id: z.string(), error: z.string().nullable() });
      const { event_id, error } = await request(Tested, "POST", `${pathOf(id)}/test`);
      if (error !== null) throw new Error(`the test event was not delivered: ${error}`);
      printLines([`The receiver took the test event ${event_id}.`]);
    });

  addList(sinks, "list the sinks, and how each is doing", SINKS, z.looseObject({ sinks: z.array(Sink) }), (answer) =>
    printColumns(answer.sinks, {
      ID: ({ id }) => id,
      TYPE: ({ type }) => type,
      STATUS: ({ delivery }) => delivery?.status ?? "unknown",
      "WAITING SINCE": ({ delivery }) => (delivery?.pending_since ? timeOf(delivery.pending_since) : null),
      "DEAD LETTERS": ({ delivery }) => delivery?.dead_letters,
      ERROR: ({ delivery }) => (delivery ? delivery.error : "the sinks service did not answer"),
    }),
  );

  sinks
    .command("get")
    .description("show a sink, without its secrets")
    .argument("<id>")
    .action(async (id) => printYaml((await request(z.object({ sink: anything }), "GET", pathOf(id))).sink));

  for (const [verb, description] of [
    ["disable", "stop sending, and keep the sink's place"],
    ["enable", "go on sending from where the sink stopped"],
  ] as const) {
    sinks
      .command(verb)
      .description(description)
      .argument("<id>")
      .action(async (id) => {
        await request(anything, "PATCH", pathOf(id), { enabled: verb === "enable" });
        printLines([`Sink ${id} is ${verb}d.`]);
      });
  }

  addRemove(sinks, "remove a sink, with its backlog and its dead letters", SINKS, "<id>");

  addDeadLetters(sinks);
}

function addDeadLetters(sinks: Command): void {
  sinks
    .command("dead-letters")
    .description("list the events that a sink's receiver would not take, oldest first")
    .argument("<id>")
    .option("--limit <count>", "how many", wholeNumber("A limit"), 100)
    .option("--skip <count>", "how many to pass over", wholeNumber("A count"))
    .option("--json", "print the server's answer")
    .action(async (id, { limit, skip = 0, json }) => {
      const answer = await request(DeadLetters, "GET", `${pathOf(id)}/dead-letters?limit=${limit}&skip=${skip}`);
      if (json) return printJson(answer);
      const { dead_letters: letters, total } = answer;
      printTable(
        ["EVENT", "AT", "KIND", "ACTION", "REASON"],
        letters.map(({ event, reason }) => [event.id, timeOf(event.at), event.kind, event.action, reason]),
      );
      if (skip + letters.length < total) printNote(`There are ${total}. For more, add --skip ${skip + letters.length}`);
    });

  for (const [verb, description, done] of [
    ["resend", "send dead letters again", "Queued to be sent again"],
    ["discard", "give dead letters up", "Discarded"],
  ] as const) {
    sinks
      .command(verb)
      .description(description)
      .argument("<id>")
      .argument("[events...]", "their ids")
      .option("--all", "all of them")
      .action(async (id, events, { all = false }) => {
        if (all === events.length > 0) throw new Error("give either some events' ids or --all");
        const path = `${pathOf(id)}/dead-letters/${verb}`;
        const body = all ? {} : { event_ids: events };
        const { count } = await request(z.object({ count: z.number() }), "POST", path, body);
        printLines([`${done}: ${count}`]);
        if (count < new Set(events).size) throw new Error("some of those ids are not among the sink's dead letters");
      });
  }
}
