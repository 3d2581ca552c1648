// Run ESLint from the repository root, because the `files` patterns are relative to the working directory.

import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" } },
  { files: ["src/http/console/**/*.js"], languageOptions: { globals: { ...globals.browser, SwaggerUIBundle: "readonly" } } },
  { files: ["tests/clients/**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
