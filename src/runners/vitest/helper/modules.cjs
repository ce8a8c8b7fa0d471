// The modules that Vite compiles for the tests.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const { withoutSourceMap } = require("./text.cjs");

/** @typedef {import("../../javascript/helper/units.cjs").Compiled} Compiled */

/** Vitest runs global set-up, reporters and custom environments from this one. */
const OWN_ENVIRONMENT = "__vitest__";

/**
 * @param {any} project
 * @param {string} mode
 */
function variantOf(project, mode) {
  return [project.name, mode].filter(Boolean).map(encodeURIComponent).join("/");
}

/** @param {string | null | undefined} file */
function isFile(file) {
  return Boolean(file && path.isAbsolute(file) && !file.includes("\0") && fs.existsSync(file));
}

class Modules {
  /** @type {Map<string, Promise<Compiled | undefined>>} */
  #compiled = new Map();
  #projects;

  /** @param {any[]} projects */
  constructor(projects) {
    this.#projects = projects;
  }

  /**
   * @param {string} url
   * @param {string} variant
   */
  compile(url, variant) {
    const key = `${variant} ${url}`;
    if (!this.#compiled.has(key))
      this.#compiled.set(
        key,
        this.#compile(url, variant).catch(() => undefined),
      );
    return /** @type {Promise<Compiled | undefined>} */ (this.#compiled.get(key));
  }

  /**
   * @param {string} url
   * @param {string} variant
   */
  async #compile(url, variant) {
    const mode = decodeURIComponent(variant.slice(variant.lastIndexOf("/") + 1));
    const project = this.#projects.find((project) => variantOf(project, mode) === variant);
    const server = project.vitenode ? project.vite : project.vite.environments[mode];
    // These go through Vitest's own cache, as a worker's request does.
    const fetched = await (project.vitenode?.fetchResult(url, mode) ??
      project._transformService?.fetch(url, undefined, server, false) ??
      project._fetcher(url, undefined, server, false));
    if (fetched.externalize) return undefined;
    const { moduleGraph } = server;
    const id = url.startsWith("/@fs/") ? url.replace(/^\/@fs(\/(?=[A-Za-z]:))?/, "") : project.vite.config.root + url;
    const node = (await moduleGraph.getModuleByUrl(url, mode === "ssr")) ?? moduleGraph.getModuleById(id);
    const { file, transformResult } = node ?? {};
    const { code } = project.vitenode ? fetched : transformResult;
    return { name: url, variant, text: withoutSourceMap(code), file: isFile(file) ? file : undefined };
  }

  /**
   * The module that a worker has run under this id.
   * @param {any} project
   * @param {string} mode
   * @param {string} id
   */
  evaluated(project, mode, id) {
    const { root } = project.vite.config;
    const isOutside = isFile(id.replace(/\?.*/s, ""));
    const url = id.startsWith(`${root}/`) ? id.slice(root.length) : isOutside ? id.replace(/^\/?/, "/@fs/") : id;
    return this.compile(url, variantOf(project, mode));
  }

  /** @param {Compiled} module */
  parse({ text }) {
    new vm.Script(`'use strict';async ()=>{{${text}\n}}`);
  }

  /**
   * The files that have been compiled for tests, and those that Vitest has run itself. One that did not
   * compile is in neither, so that reading it counts.
   */
  files() {
    const [sources, own] = [new Set(), new Set()];
    for (const project of this.#projects) {
      for (const [name, { moduleGraph }] of Object.entries(project.vite.environments ?? { all: project.vite })) {
        for (const node of moduleGraph.idToModuleMap.values()) {
          const isCompiled = node.transformResult ?? node.ssrTransformResult;
          if (isCompiled && isFile(node.file)) (name === OWN_ENVIRONMENT ? own : sources).add(node.file);
        }
      }
      for (const file of project.vite.config.configFileDependencies ?? []) own.add(file);
      for (const id of project.runner?.moduleCache?.keys() ?? []) if (isFile(id)) own.add(id);
    }
    return { sources, own };
  }
}

module.exports = { Modules };
