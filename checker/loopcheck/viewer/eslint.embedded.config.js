// For the code that the binary embeds, and for the tests' own scripts. Its paths start at the repository's root.

import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

const UNUSED = { argsIgnorePattern: "^_", ignoreRestSiblings: true };

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" } },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
  {
    files: ["**/*.ts"],
    rules: {
      // The modules take whatever a program passes them, and Node's streams are functions that work without `new`.
      "@typescript-eslint/no-explicit-any": "off",
      "@typescript-eslint/no-unsafe-function-type": "off",
      "@typescript-eslint/no-this-alias": "off",
      "@typescript-eslint/no-unused-vars": ["error", UNUSED],
    },
  },
  {
    // These are joined into one script. `tsc` checks the names that they share.
    files: ["checker/loopcheck/src/repro/runtime/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { ...UNUSED, vars: "local" }], "prefer-const": "off" },
  },
  { files: ["checker/loopcheck/tests/suites/**"], languageOptions: { globals: globals.jest } },
  {
    // Its declarations are there for their types.
    files: ["checker/loopcheck/tests/suites/decorators/**"],
    rules: { "@typescript-eslint/no-unused-vars": "off", "@typescript-eslint/no-empty-object-type": "off" },
  },
];
