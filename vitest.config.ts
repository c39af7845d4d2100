import { defineConfig } from "vitest/config";

/** The fault checker's own tests need no server. */
const INTEGRATION = ["**/*.integration.test.ts", "test/!(faults)/**/*.test.ts", "test/faults/*.test.ts"];
/** These start, kill and restart many processes, which `npm test` has no time for. */
const CLUSTERS = [
  "test/{promises,faults}/*.test.ts",
  "test/gateway/{lifecycle,faults}.test.ts",
  "test/e2e/{cli,telemetry}.test.ts",
  "infra/**/*.integration.test.ts",
  "packages/log/src/kafka/failover.integration.test.ts",
];
const CONSOLE = "test/console/**";
const PACKAGES = "**/node_modules/**";

const patience = { testTimeout: 120_000, hookTimeout: 120_000 };
const inBrowser = { ...patience, expect: { poll: { timeout: 20_000 } } };
const withServers = { globalSetup: "infra/src/testing/global-setup.ts", ...patience };

export default defineConfig({
  test: {
    maxWorkers: 2,
    teardownTimeout: 30_000,
    projects: [
      { test: { name: "unit", include: ["**/*.test.ts"], exclude: [PACKAGES, ...INTEGRATION], testTimeout: 30_000 } },
      {
        test: { ...withServers, name: "integration", include: INTEGRATION, exclude: [PACKAGES, CONSOLE, ...CLUSTERS] },
      },
      { test: { ...inBrowser, name: "console", include: ["test/console/console.test.ts"] } },
      { test: { ...inBrowser, name: "looks", include: ["test/console/looks.test.ts"] } },
      { test: { ...withServers, name: "clusters", include: CLUSTERS } },
      { test: { ...withServers, name: "long", include: ["test/**/*.long.ts"] } },
    ],
  },
});
