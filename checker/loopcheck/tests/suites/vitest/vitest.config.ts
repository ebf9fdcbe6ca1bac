import { defineConfig } from "vitest/config";
export default defineConfig({ test: { clearMocks: true, testTimeout: 200 } });
