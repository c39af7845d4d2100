import { defineConfig } from "vitest/config";

const INTEGRATION = ["**/*.integration.test.ts", "test/**/*.test.ts"];

const integration = { globalSetup: "infra/src/testing/global-setup.ts", testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    teardownTimeout: 30_000,
    projects: [
      {
        test: {
          name: "unit",
          include: ["**/*.test.ts"],
          exclude: ["**/node_modules/**", ...INTEGRATION],
          testTimeout: 30_000,
        },
      },
      { test: { ...integration, name: "integration", include: INTEGRATION } },
      // Minutes each, so `npm test` leaves them to `npm run test:long`.
      { test: { ...integration, name: "long", include: ["test/**/*.long.ts"], fileParallelism: false } },
    ],
  },
});
