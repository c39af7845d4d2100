/** The layers of the source, which `npm run lint` checks. docs/architecture.md describes them. */

const FRONT = "^services/front/src";

/** The packages that each package may import, besides `common` and `schemas`. */
const PACKAGE_LAYERS = {
  clock: [],
  dlp: [],
  sealing: [],
  tokens: ["clock"],
  log: ["clock"],
  policy: ["dlp"],
  engine: ["policy"],
  audit: ["policy", "engine"],
  "event-store": ["clock", "log", "engine"],
  replay: ["policy", "engine", "sealing"],
};

function rule(name, comment, from, to) {
  return { name, comment, severity: "error", from, to };
}

module.exports = {
  forbidden: [
    rule("no-cycles", "No file may import itself, however indirectly, even for a type.", {}, { circular: true }),
    rule(
      "packages-are-below",
      "Packages and schemas know nothing of services, apps or infra.",
      { path: "^(packages|schemas)/" },
      { path: "^(services|apps|infra)/" },
    ),
    rule(
      "lowest-layer",
      "The client, the general helpers and the schemas import no other package.",
      { path: "^(packages/client|packages/common|schemas)/" },
      { path: "^(packages|schemas)/", pathNot: "^$1/" },
    ),
    ...Object.entries(PACKAGE_LAYERS).map(([name, allowed]) =>
      rule(
        `layer-of-${name}`,
        `packages/${name} may import only these packages: ${["common", ...allowed].join(", ")}.`,
        { path: `^packages/${name}/` },
        { path: "^packages/", pathNot: `^packages/(${[name, "common", ...allowed].join("|")})/` },
      ),
    ),
    rule(
      "no-input-or-output",
      "The engine and the policy language use no files, sockets, timers or threads.",
      { path: "^packages/(engine|policy)/" },
      { dependencyTypes: ["core"], pathNot: "^(crypto|util|url|path|net|buffer)$" },
    ),
    rule(
      "services-are-apart",
      "No service imports another service or an app. They meet in the log.",
      { path: "^services/([^/]+)/" },
      { path: "^(services|apps)/", pathNot: "^services/$1/" },
    ),
    rule(
      "only-public-exports",
      "Another workspace is imported by its name, and never by a relative path.",
      { path: "^((?:packages|services|apps)/[^/]+|schemas|infra)/src/" },
      { path: "^(packages|services|apps|schemas|infra)/", pathNot: "^$1/", dependencyTypes: ["local"] },
    ),
    rule(
      "front-core-is-below",
      "The firewall, the HTTP server and the stream know no entry point and no admin feature.",
      { path: `${FRONT}/(firewall|http|stream)/` },
      { path: `${FRONT}/(entry|admin)/` },
    ),
    rule(
      "entry-points-are-apart",
      "An entry point imports no other entry point and no admin feature.",
      { path: `${FRONT}/entry/([^/]+)/` },
      { path: `${FRONT}/(entry|admin)/`, pathNot: `${FRONT}/entry/$1/` },
    ),
  ],
  options: {
    // TypeScript 7 has no parser that a program can call. patches/ teaches this one to read .tsx files.
    parser: "swc",
    exclude: { path: ["node_modules", "\\.test\\.tsx?$", "/testing/", "openapi\\.d\\.ts$"] },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
