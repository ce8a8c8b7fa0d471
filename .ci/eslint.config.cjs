// CommonJS, so that NODE_PATH can supply the packages from the toolbox.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  { files: ["src/report/**"], languageOptions: { globals: globals.browser } },
];
