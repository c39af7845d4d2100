/** A Kafka and a Redis that want TLS and a login, and check ACLs. Each also has a plain port, for its operator. */
import { readFile } from "node:fs/promises";
import getPort from "get-port";
import { findJava, JAVA_ENV } from "../java.ts";
import { kafkaJars, listsABroker } from "../kafka.ts";
import { kafkaCommand, kafkaFiles } from "../kafka-config.ts";
import { launch } from "../launch.ts";
import { nativeLauncher } from "../native.ts";
import { probe } from "../probe.ts";
import { findRedis } from "../redis-program.ts";
import { LOOPBACK, type StartOptions } from "../server.ts";
import type { Certificate } from "./certificates.ts";

export type Secured = StartOptions & { readonly ca: string; readonly server: Certificate };

export type KafkaLogins = {
  /** The users that may log in with PLAIN. */
  readonly users: readonly string[];
  /** The user that may also log in with SCRAM. */
  readonly scramUser: string;
  readonly password: string;
  readonly sessionLifetimeMs: number;
};

const freePort = () => getPort({ host: LOOPBACK });

export async function startSecuredKafka(options: Secured, logins: KafkaLogins) {
  const { users, scramUser, password, sessionLifetimeMs } = logins;
  const ports = {
    PLAINTEXT: await freePort(),
    SSL: await freePort(),
    SASL_SSL: await freePort(),
    SASL_PLAINTEXT: await freePort(),
  };
  const controllerPort = await freePort();
  const listeners = Object.entries(ports).map(([name, port]) => `${name}://${LOOPBACK}:${port}`);
  const plain = `org.apache.kafka.common.security.plain.PlainLoginModule required ${users.map((user) => `user_${user}="${password}"`).join(" ")};`;
  const scram = "org.apache.kafka.common.security.scram.ScramLoginModule required;";
  const pem = async (file: string) => (await readFile(file, "utf8")).replaceAll("\n", "\\n");
  const files = kafkaFiles(
    { bindHost: LOOPBACK, port: ports.PLAINTEXT, controllerPort },
    {
      listeners: [...listeners, `CONTROLLER://${LOOPBACK}:${controllerPort}`].join(),
      "advertised.listeners": listeners.join(),
      "listener.security.protocol.map": [...Object.keys(ports).map((n) => `${n}:${n}`), "CONTROLLER:PLAINTEXT"].join(),
      "ssl.keystore.type": "PEM",
      "ssl.keystore.key": await pem(options.server.key),
      "ssl.keystore.certificate.chain": await pem(options.server.cert),
      "ssl.truststore.type": "PEM",
      "ssl.truststore.certificates": await pem(options.ca),
      "listener.name.ssl.ssl.client.auth": "required",
      "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/",
      "listener.name.sasl_ssl.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
      "listener.name.sasl_ssl.plain.sasl.jaas.config": plain,
      "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": scram,
      "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": scram,
      "listener.name.sasl_plaintext.sasl.enabled.mechanisms": "PLAIN",
      "listener.name.sasl_plaintext.plain.sasl.jaas.config": plain,
      "connections.max.reauth.ms": sessionLifetimeMs,
      "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
      "super.users": "User:ANONYMOUS",
    },
  );
  // SCRAM's credentials are in the cluster's metadata, where the formatter can put them.
  const credentials = [256, 512].map((bits) => `SCRAM-SHA-${bits}=[name=${scramUser},password=${password}]`);
  const command = kafkaCommand(await findJava("Kafka"), await kafkaJars(options), [
    "-Xmx384m",
    "-XX:TieredStopAtLevel=1",
  ]);
  const formatting = command.map((word) =>
    word.replace("StorageTool format", 'StorageTool format --add-scram "$SCRAM_256" --add-scram "$SCRAM_512"'),
  );
  const launcher = nativeLauncher(formatting, { ...JAVA_ENV, SCRAM_256: credentials[0], SCRAM_512: credentials[1] });
  const server = await launch(
    { name: "Kafka", files, launcher, isReady: () => listsABroker(ports.PLAINTEXT) },
    options,
  );
  return { ...server, ports };
}

/** Starts a Redis with one user, `operator`, whose password is also `operator`. */
export async function startSecuredRedis(options: Secured) {
  const ports = { plain: await freePort(), tls: await freePort() };
  const { path, env } = await findRedis(options);
  const settings = [
    `bind ${LOOPBACK}`,
    `port ${ports.plain}`,
    `tls-port ${ports.tls}`,
    `tls-cert-file "${options.server.cert}"`,
    `tls-key-file "${options.server.key}"`,
    `tls-ca-cert-file "${options.ca}"`,
    "user default off",
    "user operator on >operator ~* &* +@all",
    'save ""',
  ];
  const plan = {
    name: "Redis",
    files: { "redis.conf": settings.join("\n") },
    launcher: nativeLauncher([path, "redis.conf"], { ...env, LC_ALL: "C" }),
    isReady: async () => (await probe(ports.plain, "PING\r\n")).toString().startsWith("-NOAUTH"),
  };
  return { ...(await launch(plan, options)), ports };
}
