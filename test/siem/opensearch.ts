import { chmod, cp, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import getPort from "get-port";
import { cached } from "../../infra/src/cache.ts";
import { launch } from "../../infra/src/launch.ts";
import { nativeLauncher } from "../../infra/src/native.ts";
import { outputOf, run } from "../../infra/src/run.ts";

const VERSION = "3.5.0";
const HOME = "libexec/opensearch";
const NOBODY = 65_534;
const PROGRESS = { say: (line: string) => console.error(line) };

/** conda-forge's OpenSearch as one node on 127.0.0.1, with no security plugin. */
export async function startOpenSearch() {
  const name = `opensearch-${VERSION}-${process.platform}-${process.arch}`;
  const installed = join(await cached(name, PROGRESS, install), "prefix");
  const dataDir = await mkdtemp(join(tmpdir(), "headgate-opensearch-"));
  const folder = join(dataDir, "opensearch");
  const [port, nodePort] = [await getPort({ host: "127.0.0.1" }), await getPort({ host: "127.0.0.1" })];
  const url = `http://127.0.0.1:${port}`;

  await cp(join(installed, HOME, "config"), join(folder, "config"), { recursive: true });
  for (const part of ["logs", "tmp"]) await mkdir(join(folder, part));
  await writeFile(join(folder, "config", "opensearch.yml"), configuration(folder, port, nodePort));
  // The stock options write logs and dumps into the installation, which all runs share.
  const options = await readFile(join(folder, "config", "jvm.options"), "utf8");
  await writeFile(join(folder, "config", "jvm.options"), options.replace(/^.*(logs\/|HeapDump).*$/gm, ""));
  const { prefix, wrapper } =
    process.getuid() === 0 ? await forNobody(installed, dataDir) : { prefix: installed, wrapper: [] };

  const launcher = nativeLauncher([...wrapper, join(prefix, HOME, "bin", "opensearch")], {
    OPENSEARCH_JAVA_HOME: join(prefix, "lib", "jvm"),
    OPENSEARCH_PATH_CONF: join(folder, "config"),
    OPENSEARCH_TMPDIR: join(folder, "tmp"),
    OPENSEARCH_JAVA_OPTS: "-Xms512m -Xmx512m",
  });

  /** Gives the status, and the JSON of the reply. */
  async function ask(method: string, path: string, body?: object) {
    const headers = { "content-type": "application/json" };
    const reply = await fetch(`${url}/${path}`, { method, headers, body: JSON.stringify(body) });
    return { status: reply.status, body: await reply.json() };
  }
  const isReady = () =>
    ask("GET", "_cluster/health?wait_for_status=yellow&wait_for_no_initializing_shards=true&timeout=1s").then(
      ({ status }) => status === 200,
      () => false,
    );
  const begin = () => launch({ name: "OpenSearch", launcher, isReady }, { ...PROGRESS, dataDir });
  let server = await begin();

  return {
    url,
    ask,
    /** Every document of an index, as `{ id, body }`. */
    async documents(index: string) {
      if ((await ask("POST", `${index}/_refresh`)).status === 404) return [];
      const documents = [];
      let page = await ask("POST", `${index}/_search?scroll=1m`, { size: 5000, sort: ["_doc"] });
      while (page.body.hits.hits.length > 0) {
        documents.push(...page.body.hits.hits.map(({ _id, _source }) => ({ id: _id, body: _source })));
        page = await ask("POST", "_search/scroll", { scroll: "1m", scroll_id: page.body._scroll_id });
      }
      await ask("DELETE", "_search/scroll", { scroll_id: page.body._scroll_id });
      return documents;
    },
    /** 0 while there is no such index. */
    async count(index: string): Promise<number> {
      if ((await ask("POST", `${index}/_refresh`)).status === 404) return 0;
      return (await ask("GET", `${index}/_count`)).body.count;
    },
    stop: () => server.stop(),
    /** After `stop`, on the same port and data. */
    async start() {
      server = await begin();
    },
    async remove() {
      await server.stop();
      await rm(dataDir, { recursive: true, force: true });
    },
  };
}

async function install(folder: string): Promise<void> {
  PROGRESS.say("Fetching OpenSearch with micromamba (first run only)");
  const prefix = join(folder, "prefix");
  const channel = ["--override-channels", "--channel", "conda-forge"];
  await outputOf("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, `opensearch=${VERSION}`]);
  // The package leaves out empty folders, and OpenSearch does not start without this one.
  await mkdir(join(prefix, HOME, "plugins"), { recursive: true });
}

/** OpenSearch refuses to run as root, and root's cache is closed to others, so `nobody` gets a copy to run. */
async function forNobody(installed: string, dataDir: string) {
  const prefix = join(dataDir, "prefix");
  if ((await run("cp", ["-al", installed, prefix])).kind !== "done") {
    await rm(prefix, { recursive: true, force: true });
    await outputOf("cp", ["-a", installed, prefix]);
  }
  await chmod(dataDir, 0o755);
  await outputOf("chown", ["-R", `${NOBODY}:${NOBODY}`, join(dataDir, "opensearch")]);
  return { prefix, wrapper: ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] };
}

function configuration(folder: string, port: number, nodePort: number): string {
  const settings = {
    "discovery.type": "single-node",
    "network.host": "127.0.0.1",
    "http.port": port,
    "transport.port": nodePort,
    "path.data": join(folder, "data"),
    "path.logs": join(folder, "logs"),
    // A test machine's disk may be fuller than the watermarks allow.
    "cluster.routing.allocation.disk.threshold_enabled": false,
  };
  return JSON.stringify(settings);
}
