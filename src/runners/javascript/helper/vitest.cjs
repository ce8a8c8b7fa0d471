// Has Vitest list its test files, or run exactly some of them. Its own file arguments are only filters.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const { listFor, searchWith, watchSearches } = require("./search.cjs");
const { answer, firstOf, selector } = require("./task.cjs");

/** They print text that ends in the usual summary. */
const PLAIN_REPORTERS = ["default", "agent", "minimal", "verbose", "tree", "basic"];

/**
 * @param {any} vitest
 * @returns {any[]}
 */
function configsOf(vitest) {
  return vitest.projects.map((/** @type {any} */ project) => project.config);
}

/** @param {any} vitest */
function obstacleOf(vitest) {
  const root = vitest.config;
  const some = (/** @type {(config: any) => unknown} */ test) => [root, ...configsOf(vitest)].some(test);
  const pool = (/** @type {any} */ config) => config.poolOptions?.[config.pool] ?? {};
  const isPlain = (/** @type {any} */ reporter) => PLAIN_REPORTERS.includes([reporter].flat()[0]);
  return firstOf({
    "coverage writes one report": root.coverage?.enabled,
    "one of its reporters writes one report": !root.reporters.every(isPlain),
    "`bail` stops the whole run": some((config) => config.bail),
    "`globalSetup` runs once for all files": some((config) => [config.globalSetup ?? []].flat().length),
    "its files are not isolated": some((config) => config.isolate === false || pool(config).isolate === false),
    "its files run one at a time": some(
      (config) => config.fileParallelism === false || pool(config).singleFork || pool(config).singleThread,
    ),
    "its files run in a set order": some(
      ({ sequence }) => sequence?.groupOrder || (sequence?.sequencer?.name ?? "BaseSequencer") !== "BaseSequencer",
    ),
    "`typecheck` checks the whole project": some((config) => config.typecheck?.enabled),
    "it runs in a browser": some((config) => config.browser?.enabled),
    "its configuration picks among the files": root.shard || root.changed || root.related,
    "it watches for changes": root.watch,
  });
}

/**
 * Patterns with no wildcard but `*` that match at least the file names that a glob can.
 * @param {string} glob
 * @returns {string[]}
 */
function namesFor(glob) {
  const choice = /\{([^{}.]*,[^{}.]*)\}/.exec(glob);
  if (choice) return choice[1].split(",").flatMap((word) => namesFor(glob.replace(choice[0], () => word)));
  const name = glob.slice(glob.lastIndexOf("/") + 1);
  const widened = name.replace(/[?*+@!]?\([^()]*\)[?*+]?|\[[^[\]]+\]\+?|\{[^{}]*\}|\?/g, "*").replace(/\*+/g, "*");
  return [/^[\w.*-]+$/.test(widened) ? widened : "*"];
}

/**
 * Real listings, which count for the names that the projects' globs could match.
 * @param {any[]} configs
 * @returns {import("./search.cjs").Lister}
 */
function wholeTree(configs) {
  const globs = configs.flatMap((config) => [...config.include, ...(config.includeSource ?? [])]);
  const names = [...new Set(globs.flatMap(namesFor))];
  const isPruned = (/** @type {string} */ name) => configs.every(({ exclude }) => exclude.includes(`**/${name}/**`));
  const pruned = ["node_modules", ".git", "dist"].filter(isPruned);
  return (folder) => listFor(folder, names, pruned);
}

/**
 * A tree that holds only these files. Vitest's globs then say which projects each belongs to, and
 * no folder is read.
 * @param {Set<string>} files
 * @returns {import("./search.cjs").Lister}
 */
function treeOf(files) {
  /** @type {Map<string, Set<string>>} */
  const folders = new Map();
  for (const file of files) {
    for (let inner = file, outer; (outer = path.dirname(inner)) !== inner; inner = outer) {
      folders.set(outer, (folders.get(outer) ?? new Set()).add(path.basename(inner)));
    }
  }
  return (folder) =>
    [...(folders.get(folder) ?? [])].map((name) => {
      const isFile = files.has(path.join(folder, name));
      return { name, isFile: () => isFile, isDirectory: () => !isFile, isSymbolicLink: () => false };
    });
}

/**
 * Vitest's main class, which it exports only from a file whose name has a hash in it.
 * @param {string} script
 */
async function mainClass(script) {
  // The command line goes first, since it decides on colours before the rest is loaded.
  await import(pathToFileURL(script).href);
  const chunks = path.join(path.dirname(script), "dist", "chunks");
  for (const name of fs.readdirSync(chunks).filter((name) => /^cli-api\..*js$/.test(name))) {
    const exported = Object.values(await import(pathToFileURL(path.join(chunks, name)).href));
    const found = exported.find((value) => typeof value === "function" && value.name === "Vitest");
    if (found) return found;
  }
  throw new Error("it has no class named Vitest");
}

/**
 * @param {import("./task.cjs").Task} task
 * @param {string} script
 */
function install(task, script) {
  const isOwn = selector(task);

  /**
   * @param {any} vitest
   * @param {string[]} filters
   */
  async function list(vitest, filters) {
    const obstacle = obstacleOf(vitest);
    if (obstacle) return answer([], obstacle);
    const found = await searchWith(wholeTree(configsOf(vitest)), () => vitest.globTestSpecifications(filters));
    return answer(found.map((/** @type {any} */ { moduleId }) => moduleId), undefined);
  }

  /** @param {any} vitest */
  function restrict(vitest) {
    for (const config of [vitest.config, ...configsOf(vitest)]) {
      config.maxWorkers = Math.min(config.maxWorkers ?? task.cores, task.cores);
      config.minWorkers &&= Math.min(config.minWorkers, config.maxWorkers);
    }
    const search = vitest.specifications.globTestSpecifications.bind(vitest.specifications);
    vitest.specifications.globTestSpecifications = async (/** @type {string[]} */ filters) => {
      const found = await searchWith(treeOf(task.files), () => search(filters));
      return found.filter((/** @type {any} */ { moduleId }) => isOwn(moduleId));
    };
  }

  watchSearches();
  process.nextTick(async () => {
    const prototype = await mainClass(script).then((found) => found.prototype, () => undefined);
    if (!prototype?.globTestSpecifications) return answer([], "only Vitest 3 and later can be split");
    const start = prototype.start;
    prototype.start = function (/** @type {string[]} */ filters) {
      if (task.files.size === 0) return list(this, filters);
      restrict(this);
      return start.call(this, filters);
    };
  });
}

module.exports = { install };
