import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import getPort from "get-port";
import { launch } from "../../infra/src/launch.ts";
import { nativeLauncher } from "../../infra/src/native.ts";
import { newCertificate } from "../../services/sinks/src/delivery/transports/testing/certificate.ts";

const PROGRAM = "/usr/sbin/rsyslogd";

/** Debian's rsyslog, listening for TCP and TLS on 127.0.0.1 and nowhere else. */
export async function startRsyslog() {
  if (!existsSync(PROGRAM)) throw new Error(`There is no ${PROGRAM}: apt-get install rsyslog rsyslog-gnutls`);
  const dataDir = mkdtempSync(join(tmpdir(), "headgate-rsyslog-"));
  const folder = join(dataDir, "rsyslog");
  const { key, cert } = newCertificate();
  const ports = [await getPort({ host: "127.0.0.1" }), await getPort({ host: "127.0.0.1" })];
  const plan = {
    name: "rsyslog",
    files: { "rsyslog.conf": configuration(folder, ports), key, cert },
    launcher: nativeLauncher([PROGRAM, "-n", "-f", join(folder, "rsyslog.conf"), "-i", join(folder, "pid")]),
    isReady: async () => (await Promise.all(ports.map(accepts))).every(Boolean),
  };
  const run = () => launch(plan, { dataDir, say() {} });
  let server = await run();

  const linesOf = (name) => {
    const path = join(folder, name);
    return existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
  };
  return {
    tcpUrl: `tcp://127.0.0.1:${ports[0]}`,
    tlsUrl: `tls://127.0.0.1:${ports[1]}`,
    ca: cert,
    /** Each message as it came. rsyslog writes a moment after it reads, so poll. */
    lines: () => linesOf("raw.log"),
    /** Each message as rsyslog parsed it. `input` is tcp or tls. */
    records: () => linesOf("parsed.log").map((line) => JSON.parse(line)),
    stop: () => server.stop(),
    /** After `stop`, on the same ports and files. */
    async start() {
      server = await run();
    },
    async remove() {
      await server.stop();
      rmSync(dataDir, { recursive: true, force: true });
    },
  };
}

function configuration(folder: string, [tcpPort, tlsPort]: number[]): string {
  const properties = { input: "inputname", facility: "syslogfacility", app: "app-name", kind: "msgid", message: "msg" };
  const fields = Object.entries(properties).map(([name, property]) => `\\"${name}\\":\\"%${property}:::json%\\"`);
  return `
global(workDirectory="${folder}" defaultNetstreamDriverCAFile="${folder}/cert"
  defaultNetstreamDriverCertFile="${folder}/cert" defaultNetstreamDriverKeyFile="${folder}/key")
module(load="imtcp")
template(name="raw" type="string" string="%rawmsg%\\n")
template(name="parsed" type="string" string="{${fields.join(",")}}\\n")
ruleset(name="kept") {
  action(type="omfile" file="${folder}/raw.log" template="raw")
  action(type="omfile" file="${folder}/parsed.log" template="parsed")
}
input(type="imtcp" name="tcp" address="127.0.0.1" port="${tcpPort}" ruleset="kept")
input(type="imtcp" name="tls" address="127.0.0.1" port="${tlsPort}" ruleset="kept"
  streamDriver.name="gtls" streamDriver.mode="1" streamDriver.authMode="anon")
action(type="omfile" file="${folder}/own.log")
`;
}

function accepts(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return new Promise<boolean>((resolve) => {
    socket.on("connect", () => resolve(true)).on("error", () => resolve(false));
  }).finally(() => socket.destroy());
}
