import { defineConfig } from "vite";

export default defineConfig({
  // So that a proxy may serve it under any path.
  base: "./",
  build: {
    // The content security policy takes no data: URL.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
    // "use client" is for servers that render React, and means nothing here.
    rolldownOptions: { checks: { pluginTimings: false, moduleLevelDirective: false } },
  },
});
