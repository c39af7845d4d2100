import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import getPort from "get-port";
import { expect, vi } from "vitest";
import { cached } from "../../infra/src/cache.ts";
import { outputOf } from "../../infra/src/run.ts";
import { launch } from "../support/process.ts";

/** The folder that holds Debian's `prometheus` and `promtool`, unpacked without root. conda-forge has no promtool. */
export async function installPrometheus(): Promise<string> {
  const folder = await cached(`prometheus-debian-${process.arch}`, { say: console.log }, async (cwd) => {
    await outputOf("apt-get", ["download", "prometheus"], { cwd });
    await outputOf("dpkg-deb", ["-x", readdirSync(cwd)[0], "."], { cwd });
  });
  return join(folder, "usr", "bin");
}

/** It scrapes one server, as docs/monitoring.md says to. */
export async function startPrometheus(bin: string, folder: string, serverUrl: string, rulesFile: string) {
  const config = {
    global: { scrape_interval: "1s", evaluation_interval: "1s" },
    rule_files: [rulesFile],
    scrape_configs: [{ job_name: "headgate", static_configs: [{ targets: [new URL(serverUrl).host] }] }],
  };
  writeFileSync(join(folder, "prometheus.yml"), JSON.stringify(config));
  const address = `127.0.0.1:${await getPort({ host: "127.0.0.1" })}`;
  // Debian's build has defaults in /etc and /var.
  const flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", `--web.listen-address=${address}`];
  const process = launch(join(bin, "prometheus"), flags, {}, folder);

  async function get(path: string) {
    const { data, error } = await (await fetch(`http://${address}/api/v1/${path}`)).json();
    if (error) throw new Error(`${decodeURIComponent(path)}: ${error}`);
    return data;
  }
  return {
    get,
    /** The labels of each series that the expression gives. */
    query: async (query: string) => (await get(`query?query=${encodeURIComponent(query)}`)).result.map((r) => r.metric),
    /** Resolves once the expression gives something. */
    until(query: string) {
      return vi.waitFor(async () => expect(await this.query(query), query).not.toStrictEqual([]), 60_000);
    },
    stop: () => process.stop(),
  };
}
