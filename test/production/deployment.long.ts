import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import getPort from "get-port";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { parseAllDocuments } from "yaml";
import { readConfig, VARIABLES } from "../../apps/server/src/config/config.ts";
import { cached } from "../../infra/src/cache.ts";
import { outputOf } from "../../infra/src/run.ts";
import { newAuthority } from "../../infra/src/testing/certificates.ts";
import { ADMIN_KEY, RUNTIME_KEY } from "../support/client.ts";
import { launch } from "../support/process.ts";

const INFRA = fileURLToPath(new URL("../../infra", import.meta.url));
const PACKAGES = ["kubernetes-server=1.34", "kubernetes-client=1.34", "etcd", "docker-compose"];
const ENV_LINE = /^ENV (.*)$/m.exec(readFileSync(join(INFRA, "Dockerfile"), "utf8"))[1];
const imageEnvironment = Object.fromEntries(ENV_LINE.split(" ").map((pair) => pair.split("=")));

const folder = mkdtempSync(join(tmpdir(), "headgate-deployment-"));
const authority = await newAuthority(folder, "cluster");
let bin = "";
let rendered = "";

beforeAll(async () => {
  const tools = await cached(`kubernetes-1.34-${process.arch}`, { say: console.log }, async (into) => {
    await outputOf("micromamba", ["create", "-qy", "-p", join(into, "prefix"), "-c", "conda-forge", ...PACKAGES]);
  });
  bin = join(tools, "prefix", "bin");
  rendered = await outputOf(join(bin, "kubectl"), ["kustomize", join(INFRA, "kubernetes")]);
}, 600_000);
afterAll(() => rmSync(folder, { recursive: true }));

/** The real parser ignores a name that it does not know, as a shell has many. Here that would be a typo. */
function configOf(environment: Record<string, string>) {
  expect(Object.keys(environment).filter((name) => !VARIABLES.includes(name))).toStrictEqual([]);
  return readConfig(environment, "kafka", "0");
}

test("Compose accepts its file, whose settings Headgate accepts, and which lead to its other services", async () => {
  const env = { ...process.env, HEADGATE_ADMIN_KEY: ADMIN_KEY, HEADGATE_RUNTIME_KEY: RUNTIME_KEY };
  const args = ["-f", join(INFRA, "compose.yaml"), "config", "--format", "json"];
  const { services } = JSON.parse(await outputOf(join(bin, "docker-compose"), args, { env }));
  const config = configOf({ ...imageEnvironment, ...services.headgate.environment });
  expect(`PLAINTEXT://${config.brokers}`).toBe(services.kafka.environment.KAFKA_ADVERTISED_LISTENERS);
  const hosts = [config.redisUrl, config.registryUrl].map((url) => new URL(url).hostname);
  expect(Object.keys(services)).toStrictEqual(expect.arrayContaining(hosts));
  expect(services.headgate.ports).toMatchObject([{ target: config.front.port }]);
  expect(services.headgate.volumes).toMatchObject([{ target: config.dataDir }]);
});

test("each pod's settings are accepted, name only mounted files, and fit its ports and grace period", () => {
  const objects = parseAllDocuments(rendered).map((document) => document.toJS());
  const shared = objects.find(({ kind }) => kind === "ConfigMap").data;
  const pods = objects.flatMap(({ spec }) => spec?.template?.spec ?? []);
  expect(
    pods
      .map(({ containers }) => containers[0].args[1])
      .sort()
      .join(),
  ).toBe("approvals,decider,front,recorder,replay,sinks");
  for (const {
    containers: [container],
    terminationGracePeriodSeconds,
  } of pods) {
    const own = Object.fromEntries((container.env ?? []).map(({ name, value }) => [name, value]));
    const environment = { ...imageEnvironment, ...shared, ...own };
    const mounts = container.volumeMounts.map(({ mountPath }) => mountPath);
    for (const [name, path] of Object.entries(environment).filter(([name]) => name.endsWith("_FILE"))) {
      expect(mounts).toContain(dirname(path));
      environment[name] = join(folder, path);
      mkdirSync(dirname(environment[name]), { recursive: true });
      writeFileSync(environment[name], path.endsWith(".crt") ? readFileSync(authority.cert) : name);
    }
    const config = configOf(environment);
    expect(mounts).toContain(config.dataDir);
    const listening = [config.metricsAt.port, ...(container.args[1] === "front" ? [config.front.port] : [])];
    expect(new Set(container.ports.map(({ containerPort }) => containerPort))).toStrictEqual(new Set(listening));
    expect(1000 * terminationGracePeriodSeconds).toBeGreaterThan(config.front.drainMs + 45_000);
  }
});

test("a real API server takes the manifests, strictly and under the restricted pod security standard", async () => {
  const [etcdPort, peerPort, port] = [await getPort(), await getPort(), await getPort()];
  const [etcdUrl, peerUrl] = [etcdPort, peerPort].map((each) => `http://127.0.0.1:${each}`);
  const { cert, key } = await authority.issue("api");
  writeFileSync(join(folder, "tokens"), "token,admin,1,system:masters\n");
  writeFileSync(join(folder, "kubeconfig"), "");
  const start = (program: string, flags: object) => {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const server = launch(join(bin, program), args, {}, folder);
    onTestFinished(async () => void (await server.stop("SIGKILL")));
  };
  start("etcd", { "listen-client-urls": etcdUrl, "advertise-client-urls": etcdUrl, "listen-peer-urls": peerUrl });
  start("kube-apiserver", {
    "etcd-servers": etcdUrl,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "endpoint-reconciler-type": "none",
    "secure-port": port,
    "tls-cert-file": cert,
    "tls-private-key-file": key,
    "token-auth-file": "tokens",
    "service-account-issuer": "https://127.0.0.1",
    "service-account-key-file": cert,
    "service-account-signing-key-file": key,
  });
  const target = [`--server=https://127.0.0.1:${port}`, `--certificate-authority=${authority.cert}`, "--token=token"];
  const local = [`--kubeconfig=${join(folder, "kubeconfig")}`, `--cache-dir=${join(folder, "cache")}`];
  const kubectl = (...args: string[]) => outputOf(join(bin, "kubectl"), [...target, ...local, ...args]);
  await vi.waitFor(() => kubectl("get", "--raw=/readyz"), { timeout: 200_000, interval: 1000 });
  await kubectl("create", "namespace", "headgate");
  await kubectl("label", "namespace", "headgate", "pod-security.kubernetes.io/warn=restricted");

  const apply = (text: string) => {
    writeFileSync(join(folder, "all.yaml"), text);
    return kubectl(
      "apply",
      "--dry-run=server",
      "--validate=strict",
      "--warnings-as-errors",
      "-f",
      join(folder, "all.yaml"),
    );
  };
  expect((await apply(rendered)).match(/created/g)).toHaveLength(rendered.match(/^kind: /gm).length);
  await expect(apply(rendered.replace("minReadySeconds", "minReadySecs"))).rejects.toThrow("minReadySecs");
  await expect(apply(rendered.replace("runAsNonRoot: true", "runAsNonRoot: false"))).rejects.toThrow("warning");
}, 300_000);
