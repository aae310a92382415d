// The linter and its rules are the inbox's.
import { createRequire } from "node:module";
import { URL } from "node:url";

const load = createRequire(new URL("../../web/", import.meta.url));
const typescript = load("typescript-eslint");

const adapters = {
  files: ["src/*/**/*.ts"],
  ignores: ["src/{adapter,receipts,testing}/**"],
  rules: {
    "no-restricted-imports": [
      "error",
      {
        patterns: [
          {
            regex: String.raw`^\.\./(?!(adapter/)?index\.ts$)`,
            message: "An adapter uses only what a user's could. Export it from adapter/index.ts.",
          },
        ],
      },
    ],
  },
};

export default typescript.config({ ignores: ["dist"] }, load("@eslint/js").configs.recommended, adapters, {
  files: ["**/*.ts"],
  extends: [typescript.configs.recommended],
  // A probe driver's optional methods are declared beside its class.
  rules: { "@typescript-eslint/no-unsafe-declaration-merging": "off" },
});
