// The modules that Jest compiles for the tests.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const { REDONE, aside } = require("../../javascript/helper/engine.cjs");

/** @typedef {import("../../javascript/helper/units.cjs").Compiled} Compiled */

/** What Jest tells a transformer of the module system. */
const FEATURES = ["supportsDynamicImport", "supportsExportNamespaceFrom", "supportsStaticESM", "supportsTopLevelAwait"];
const PARAMETERS = ["module", "exports", "require", "__dirname", "__filename"];

/** @param {any} options */
function modeOf(options) {
  return FEATURES.map((feature) => Number(Boolean(options[feature]))).join("");
}

/** @param {string} code */
function withoutSourceMap(code) {
  const at = code.lastIndexOf("\n//# sourceMappingURL=");
  return at >= 0 &&
    !code
      .slice(at + 1)
      .trimEnd()
      .includes("\n")
    ? code.slice(0, at)
    : code;
}

class Modules {
  /** @type {Map<any, Promise<any>>} */
  #transformers = new Map();
  /** @type {Map<string, Promise<Compiled>>} */
  #compiled = new Map();
  /** @type {Set<string>} */
  sources = new Set();
  #projects;
  #whole;
  #library;

  /**
   * @param {Map<string, any>} projects Each one's configuration, by a name with no space in it.
   * @param {any} whole Jest's global configuration.
   * @param {any} library `@jest/transform`.
   */
  constructor(projects, whole, library) {
    this.#projects = projects;
    this.#whole = whole;
    this.#library = library;
  }

  /**
   * @param {string} name
   * @param {string} variant
   */
  compile(name, variant) {
    const key = `${variant} ${name}`;
    if (!this.#compiled.has(key)) this.#compiled.set(key, this.#compile(name, variant));
    return /** @type {Promise<Compiled>} */ (this.#compiled.get(key));
  }

  /**
   * @param {string} name
   * @param {string} variant
   */
  async #compile(name, variant) {
    const [config, file] = [this.#projects.get(variant.slice(0, -5)), path.resolve(name)];
    if (!this.#transformers.has(config)) this.#transformers.set(config, this.#library.createScriptTransformer(config));
    const transformer = await this.#transformers.get(config);
    // Its memory goes by the file alone, and must not give a test what was compiled here in another mode.
    transformer._cache = { ...transformer._cache, transformedFiles: new Map() };
    const { collectCoverage, collectCoverageFrom, coverageProvider, rootDir } = this.#whole;
    const features = Object.fromEntries(FEATURES.map((feature, at) => [feature, variant.slice(-4)[at] === "1"]));
    const options = {
      ...features,
      isInternalModule: false,
      collectCoverage,
      collectCoverageFrom,
      coverageProvider,
      globalRootDir: rootDir,
    };
    const method = features.supportsStaticESM ? "transformAsync" : "transform";
    const { code } = await aside(REDONE, () => transformer[method](file, options, fs.readFileSync(file, "utf8")));
    this.sources.add(file);
    return { name, variant, text: withoutSourceMap(code), file };
  }

  /** @param {Compiled} module */
  parse({ text, variant }) {
    const { injectGlobals, sandboxInjectedGlobals = [] } = this.#projects.get(variant.slice(0, -5));
    if (variant.at(-2) === "1") new vm.SourceTextModule(text);
    else vm.compileFunction(text, [...PARAMETERS, ...(injectGlobals ? ["jest"] : []), ...sandboxInjectedGlobals]);
  }
}

module.exports = { Modules, modeOf, withoutSourceMap };
