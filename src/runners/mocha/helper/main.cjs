// In Mocha's process: follows its files as they load, and keeps the tests and hooks of those that hold from running.
"use strict";

const childProcess = require("node:child_process");
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");

const { REDONE, START, mark } = require("../../javascript/helper/engine.cjs");
const { Coverage, NYC_ID } = require("./coverage.cjs");
const { Turns } = require("./turns.cjs");

/**
 * @typedef {object} Loaded
 * @property {number} segment
 * @property {string} real Its path without links.
 * @property {string[]} surroundings
 *
 * @typedef {object} Loading What is known by the time that the files have loaded.
 * @property {import("../../javascript/helper/engine.cjs").Orders} orders
 * @property {string} folder
 * @property {NodeJS.ProcessEnv} environment
 * @property {string[]} filters
 * @property {Map<string, Loaded>} files
 * @property {InstanceType<typeof import("./memory.cjs").Memory>} memory
 * @property {InstanceType<typeof Coverage>} [coverage]
 */

/** Whether the files have begun to load. A later Mocha in this process is a test's own. */
let hasBegun = false;

/**
 * Given a flag for Node.js, Mocha starts itself again.
 * @param {string} scratch
 */
function followRestart(scratch) {
  const preload = require.resolve("../../javascript/helper/preload.cjs");
  childProcess.spawn = new Proxy(childProcess.spawn, {
    apply(spawn, self, args) {
      const [program, words, options] = args;
      const isRestart = program === process.execPath && Object.keys(options ?? {}).join() === "stdio";
      if (hasBegun || !isRestart || !words.some((/** @type {string} */ word) => /lib[\\/]cli[\\/]cli\.js$/.test(word))) {
        return Reflect.apply(spawn, self, args);
      }
      const env = { ...process.env, CLICK_JS_SCRATCH: scratch };
      return spawn(program, ["--require", preload, ...words], { ...options, env });
    },
  });
  Module.syncBuiltinESMExports();
}

/**
 * @param {any} owner
 * @param {string} name
 * @param {(self: any, call: () => any, ...args: any[]) => unknown} replacement
 */
function wrap(owner, name, replacement) {
  owner[name] = new Proxy(owner[name], {
    apply: (method, self, args) => replacement(self, () => Reflect.apply(method, self, args), ...args),
  });
}

/**
 * @param {any} Runner
 * @param {() => Loading | undefined} loaded
 */
function followRunner(Runner, loaded) {
  /** @type {WeakMap<object, InstanceType<typeof Turns>>} */
  const turnsOf = new WeakMap();
  wrap(Runner.prototype, "runSuite", (runner, call, suite) => {
    const loading = suite.root && loaded();
    try {
      if (loading) turnsOf.set(runner, new Turns(loading, runner));
    } catch {
      // Every test runs.
    }
    return call();
  });
  wrap(Runner.prototype, "hook", (runner, call, name, done) => {
    const turns = turnsOf.get(runner);
    if (runner.suite.root && name === "afterAll") turns?.endAll();
    return turns?.isHeld ? Runner.immediately(done) : call();
  });
  wrap(Runner.prototype, "runTest", (runner, call, done) => {
    if (!turnsOf.get(runner)?.isHeld) return call();
    runner.test.duration = 0;
    return done();
  });
}

/**
 * @param {import("../../javascript/helper/engine.cjs").Orders} orders
 * @param {string} script
 */
function install(orders, script) {
  const folder = script.slice(0, script.lastIndexOf(path.normalize("/mocha/")) + "/mocha".length);
  const main = ["mocha.cjs", "mocha.js"].map((name) => path.join(folder, "lib", name)).find(fs.existsSync);
  // Only these hooks show what an ES module imports.
  if (!main || !Module.registerHooks || !process.features.inspector) return;
  mark("runner");
  const Mocha = require(main);
  if (!Mocha.prototype.globalTeardown || Number.parseInt(require(`${folder}/package.json`).version) > 12) return;
  followRestart(orders.scratch);
  const coverage = process.env.NYC_CONFIG ? new Coverage() : undefined;
  const memory = new (require("./memory.cjs").Memory)(Mocha, folder);
  const start = { orders, memory, coverage, folder: process.cwd() };
  const environment = { ...process.env, [NYC_ID]: undefined };
  /** @type {Loading | undefined} */
  let loading;

  // Mocha's constructor ends with this, and the search for files comes next.
  wrap(Mocha.prototype, "globalTeardown", (_, call) => (hasBegun || mark("segment", REDONE), call()));
  wrap(Mocha.prototype, "loadFilesAsync", async (mocha, call) => {
    if (hasBegun || mocha.options.delay) return call();
    hasBegun = true;
    /** @type {Map<string, Loaded>} */
    const files = new Map();
    memory.beforeFiles();
    mocha.suite.prependListener("pre-require", (/** @type {unknown} */ _, /** @type {string} */ file) => {
      const segment = files.size + 1;
      mark("work", segment);
      files.set(file, { segment, real: fs.realpathSync(file), surroundings: memory.surroundings() });
    });
    await call();
    mark("work", REDONE);
    const all = [...files.values()].map(({ real }) => real);
    loading = await memory.afterFiles(all, mocha.suite).then(
      () => ({ ...start, environment, files, filters: mocha.options.spec ?? [] }),
      () => undefined,
    );
    // Global fixtures and the root's hooks count for every file.
    mark("copy", START);
  });
  followRunner(Mocha.Runner, () => {
    const taken = loading;
    loading = undefined;
    return taken;
  });
}

module.exports = { install };
