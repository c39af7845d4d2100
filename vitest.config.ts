import { defineConfig } from "vitest/config";

const INTEGRATION = ["**/*.integration.test.ts", "test/**/*.test.ts"];
/** These start, kill and restart many processes, which `npm test` has no time for. */
const CLUSTERS = [
  "test/{promises,faults}/*.test.ts",
  "test/gateway/{lifecycle,faults}.test.ts",
  "test/e2e/telemetry.test.ts",
  "infra/**/*.integration.test.ts",
];
const PACKAGES = "**/node_modules/**";

const withServers = { globalSetup: "infra/src/testing/global-setup.ts", testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    teardownTimeout: 30_000,
    projects: [
      { test: { name: "unit", include: ["**/*.test.ts"], exclude: [PACKAGES, ...INTEGRATION], testTimeout: 30_000 } },
      { test: { ...withServers, name: "integration", include: INTEGRATION, exclude: [PACKAGES, ...CLUSTERS] } },
      { test: { ...withServers, name: "clusters", include: CLUSTERS } },
      { test: { ...withServers, name: "long", include: ["test/**/*.long.ts"] } },
    ],
  },
});
