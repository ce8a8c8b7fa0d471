// Has Jest list its test files, or run exactly some of them without looking at the others.
"use strict";

const Module = require("node:module");
const path = require("node:path");

const { listFor, searchWith, watchSearches } = require("./search.cjs");
const { answer, firstOf, selector } = require("./task.cjs");

/** Wherever they lie, these change what a name resolves to in every test. */
const MOCKS = "__mocks__";
const MANIFEST = "package.json";
const PRUNED = ["node_modules", ".git", ".hg"];

/**
 * @param {any} whole
 * @param {any[]} projects
 */
function obstacleOf(whole, projects) {
  const some = (/** @type {(config: any) => unknown} */ test) => [whole, ...projects].some(test);
  const isPlain = (/** @type {any} */ reporter) => ["default", "agent"].includes([reporter].flat()[0]);
  const isOwn = (/** @type {string} */ file, /** @type {string} */ name) => file.split(path.sep).includes(name);
  return firstOf({
    "coverage writes one report": whole.collectCoverage,
    "one of its reporters writes one report":
      whole.reporters?.every(isPlain) === false || whole.testResultsProcessor || whole.json || whole.notify,
    "`bail` stops the whole run": whole.bail,
    "`globalSetup` runs once for all files": some((config) => config.globalSetup || config.globalTeardown),
    "`detectOpenHandles` needs one process": whole.detectOpenHandles,
    "its files run in a set order": !isOwn(whole.testSequencer, "test-sequencer") || whole.showSeed,
    "it has a runner of its own": projects.some((config) => !isOwn(config.runner, "jest-runner")),
    "its `haste` options let any file name a module": projects.some(
      ({ haste }) => haste.hasteImplModulePath || haste.hasteMapModulePath || haste.retainAllFiles,
    ),
    "its configuration picks among the files": whole.filter || whole.shard || whole.onlyChanged || whole.onlyFailures,
    "it watches for changes": whole.watch || whole.watchAll,
  });
}

/**
 * What Jest's crawl is shown: everything when it lists the suite, and otherwise only the files that
 * can bear on the group.
 * @param {Set<string>} files
 * @param {string[]} extensions
 * @returns {import("./search.cjs").Lister}
 */
function listerFor(files, extensions) {
  return (folder) => {
    if (files.size === 0) return listFor(folder, extensions.map((extension) => `*.${extension}`), PRUNED);
    if (folder.split(path.sep).includes(MOCKS)) return listFor(folder, ["*"], PRUNED);
    return listFor(folder, [MOCKS, MANIFEST], PRUNED).filter(
      (entry) => entry.isDirectory() || entry.name === MANIFEST || files.has(path.join(folder, entry.name)),
    );
  };
}

/**
 * Has `change` called on a package's exports whenever Jest loads it. What it returns takes their place.
 * @param {Record<string, (exports: any, parent: Module) => any>} changes
 */
function onLoad(changes) {
  const loader = /** @type {any} */ (Module);
  const load = loader._load;
  const changed = new WeakMap();
  loader._load = function (/** @type {string} */ name, /** @type {Module} */ parent, /** @type {any[]} */ ...rest) {
    const exports = load.call(this, name, parent, ...rest);
    if (!Object.hasOwn(changes, name)) return exports;
    if (!changed.has(exports)) changed.set(exports, changes[name](exports, parent));
    return changed.get(exports);
  };
}

/**
 * A snapshot file whose test is gone is reported by the run as a whole, and by none of its files.
 * @param {any} context
 * @param {Module} parent
 */
async function hasOrphanedSnapshot({ config, hasteFS }, parent) {
  if (hasteFS.matchFiles("\\.snap$").length === 0) return false;
  const core = Module.createRequire(parent.filename).resolve("@jest/core");
  const snapshots = Module.createRequire(core)("jest-snapshot");
  const resolver = await snapshots.buildSnapshotResolver(config);
  return snapshots.cleanup(hasteFS, "none", resolver, config.testPathIgnorePatterns).filesRemoved > 0;
}

/** @param {import("./task.cjs").Task} task */
function install(task) {
  const isListing = task.files.size === 0;
  const isOwn = selector(task);
  /** @type {Promise<{ files: string[], hasOrphan: boolean }>[]} One for each project. */
  const searches = [];

  /** @param {any} exports */
  function configure(exports) {
    const readConfigs = async (/** @type {any[]} */ ...args) => {
      const read = await exports.readConfigs(...args);
      const whole = read.globalConfig;
      const obstacle = isListing && obstacleOf(whole, read.configs);
      if (obstacle) return answer([], obstacle);
      // Jest would turn verbose for a group of one file.
      const own = { verbose: whole.verbose ?? false, maxWorkers: Math.min(whole.maxWorkers, task.cores) };
      return { ...read, globalConfig: Object.freeze({ ...whole, ...own }) };
    };
    return Object.create(exports, { readConfigs: { value: readConfigs } });
  }

  /** @param {any} exports */
  function confineCrawl(exports) {
    const create = exports.default.create;
    exports.default.create = async function (/** @type {any} */ options) {
      // The crawl stays in this process, opens no source, and neither reads nor spoils Jest's cache of it.
      const own = { useWatchman: false, forceNodeFilesystemAPI: true, maxWorkers: 1 };
      const map = await create.call(this, { ...options, ...own, computeDependencies: false, resetCache: true });
      const build = map.build.bind(map);
      map._persist = () => {};
      map.build = () => searchWith(listerFor(task.files, options.extensions), build);
      return map;
    };
    return exports;
  }

  /**
   * @param {any} exports
   * @param {Module} parent
   */
  function select(exports, parent) {
    const { prototype } = exports.SearchSource;
    const getTestPaths = prototype.getTestPaths;
    prototype.getTestPaths = async function (/** @type {any[]} */ ...args) {
      const search = getTestPaths.apply(this, args);
      if (isListing) return list(search, this._context, parent);
      const found = await search;
      return { ...found, tests: found.tests.filter((/** @type {any} */ test) => isOwn(test.path)) };
    };
    return exports;
  }

  /**
   * Jest starts every project's search in one turn, and the first answers for them all.
   * @param {Promise<{ tests: { path: string }[] }>} search
   * @param {any} context
   * @param {Module} parent
   */
  async function list(search, context, parent) {
    const own = search.then(async ({ tests }) => ({
      files: tests.map((test) => test.path),
      hasOrphan: await hasOrphanedSnapshot(context, parent),
    }));
    if (searches.push(own) > 1) return new Promise(() => {});
    await new Promise(setImmediate);
    const all = await Promise.all(searches);
    const obstacle = firstOf({ "a snapshot file is obsolete": all.some((one) => one.hasOrphan) });
    return answer(all.flatMap((one) => one.files), obstacle);
  }

  watchSearches();
  onLoad({ "jest-config": configure, "jest-haste-map": confineCrawl, "@jest/core": select });
}

module.exports = { install };
