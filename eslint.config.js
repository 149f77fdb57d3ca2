import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target/", "**/dist/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "max-len": ["error", 130],
      // Names, chat and mods' text must never be parsed as markup.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
  { files: ["src/**", "games/**/page/**"], languageOptions: { globals: globals.browser } },
  { files: ["**/tests/**", "benches/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
