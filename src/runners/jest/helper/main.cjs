// In Jest's own process: keeps the files that hold from its runner, and reports their recorded results.
"use strict";

const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");

const { LOADING, REDONE, START, mark } = require("../../javascript/helper/engine.cjs");
const { isInstalled } = require("../../javascript/helper/installed.cjs");
const {
  Suite,
  meaningfulArguments,
  packed,
  portable,
  takeTraces,
  unpacked,
} = require("../../javascript/helper/suite.cjs");
const { enterWorkers } = require("../../javascript/helper/workers.cjs");
const { followFiles } = require("./files.cjs");
const { onLoad } = require("./loading.cjs");
const { Modules } = require("./modules.cjs");

/**
 * @typedef {import("../../javascript/helper/engine.cjs").Orders} Orders
 * @typedef {import("../../javascript/helper/units.cjs").Compiled} Compiled
 * @typedef {Map<string, Set<(event: any[]) => unknown>>} Listeners
 */

const WORKER = /\/jest-worker\/build\/(workers\/)?(process|thread)Child\.js$/;
const CONFIGURATION = /(\.config|\.babelrc|jest-preset)\.\w+$/;
const WENT_ON = "a file went on after its tests";
const SWITCHES = `-i --runInBand -b --bail -o --onlyChanged --verbose --json --colors --passWithNoTests --forceExit
  --runTestsByPath --findRelatedTests --watchman --watch --watchAll --cache --useStderr --coverage --collectCoverage`;
const VALUED = `-w --maxWorkers --reporters --outputFile --shard --testPathPattern --testPathPatterns --selectProjects
  --ignoreProjects --changedSince --coverageReporters --coverageDirectory --coverageThreshold`;
/** Of the global configuration, these only select, schedule or display. */
const OF_THE_RUN = `bail changedFilesWithAncestor changedSince coverageDirectory coverageReporters coverageThreshold
  findRelatedTests json lastCommit maxWorkers nonFlagArgs onlyChanged outputFile passWithNoTests projects
  reporters runInBand runTestsByPath seed shard testPathPattern testPathPatterns useStderr verbose watchman`.split(
  /\s+/,
);

/**
 * @param {any} whole
 * @param {any} context
 * @param {string} project
 * @returns {[string, string][]}
 */
function factsOf(whole, { config, moduleMap }, project) {
  const own = Object.fromEntries(Object.entries(whole).filter(([name]) => !OF_THE_RUN.includes(name)));
  const unplaced = {
    id: null,
    cache: null,
    verbose: null,
    coverageDirectory: null,
    coverageReporters: null,
  };
  const settings = portable([own, whole.randomize && whole.seed, { ...config, ...unplaced }]);
  const { mocks, map, duplicates } = moduleMap.toJSON();
  const names = [mocks, map, duplicates].map((entries) => [...entries].map((entry) => portable(entry)).sort());
  return [
    // Coverage names files by their whole paths.
    [`the configuration of ${project}`, settings + (whole.collectCoverage ? process.cwd() : "")],
    [`the manual mocks and packages of ${project}`, String(names)],
  ];
}

/** @param {any} result */
function hasPassed(result) {
  const hasFault = result.numFailingTests > 0 || result.testExecError || result.failureMessage || result.leaks;
  return !hasFault && result.testResults.length > 0;
}

class Run {
  /** @type {Map<string, Compiled>} */
  #compiled = new Map();
  /** @type {Set<string>} */
  #shared = new Set();
  /** Any module may be among those. */
  #hasImported = false;
  #hasOwnLoader = false;
  /** @type {string | undefined} Why no file that ran may be reused. */
  #never = "the run was cut short";
  /** @type {Map<any, string>} */
  #projects = new Map();
  #whole;
  #tests;
  #suite;
  #modules;

  /**
   * @param {Orders} orders
   * @param {any} whole Jest's global configuration.
   * @param {any[]} tests
   * @param {any} transform `@jest/transform`.
   * @param {boolean} isSerial
   */
  constructor(orders, whole, tests, transform, isSerial) {
    /** @type {Map<any, [string, string][]>} */
    const facts = new Map();
    for (const context of new Set(tests.map((test) => test.context))) {
      const { displayName, rootDir } = context.config;
      const name = encodeURIComponent(displayName?.name ?? (path.relative(process.cwd(), rootDir) || "Jest"));
      const isTaken = [...this.#projects.values()].includes(name);
      this.#projects.set(context, isTaken ? `${name}-${context.config.id}` : name);
      facts.set(context, factsOf(whole, context, this.#projects.get(context) ?? ""));
    }
    const files = tests.map(({ context, path: file }) => {
      const project = this.#projects.get(context);
      const id = path.relative(process.cwd(), file) + (project === "Jest" ? "" : ` (${project})`);
      return { id, file, facts: facts.get(context) ?? [] };
    });
    // Coverage has offsets and lines, and may take V8's own for itself.
    const followsFunctions = orders.followsFunctions && !whole.collectCoverage;
    this.#whole = whole;
    this.#tests = tests;
    this.#suite = new Suite({ ...orders, followsFunctions }, files);
    this.#modules = new Modules(
      new Map([...this.#projects].map(([{ config }, name]) => [name, config])),
      whole,
      transform,
    );
    const folder = fs.mkdtempSync(path.join(orders.scratch, "jest-"));
    const segments = Object.fromEntries(tests.map((test, at) => [`${test.context.config.id} ${test.path}`, at + 1]));
    this.plan = { folder, segments, followsFunctions };
    this.isSerial = isSerial;
    this.brief = { plan: path.join(folder, "plan") };
    fs.writeFileSync(this.brief.plan, JSON.stringify(this.plan));
  }

  async choose() {
    const [suite, whole, environment] = [this.#suite, this.#whole, { ...process.env }];
    const setting = [
      ...meaningfulArguments(SWITCHES, VALUED, whole.nonFlagArgs ?? []),
      ...(whole.collectCoverage ? ["--coverage"] : []),
    ];
    const compiled = await suite.compile(suite.recall("jest", setting), this.#modules);
    const configs = [whole, ...[...this.#projects.keys()].map(({ config }) => config)];
    const hasOrder =
      whole.runInBand ||
      !/[\\/]@jest[\\/]test-sequencer[\\/]/.test(whole.testSequencer) ||
      configs.some((it) => it.globalSetup);
    const isPart = whole.testPathPattern || whole.testPathPatterns?.patterns?.length || whole.nonFlagArgs?.length;
    const picks = whole.onlyChanged || whole.changedSince || whole.shard || whole.testNamePattern || whole.filter;
    suite.choose({
      ...compiled,
      environment,
      all: whole.detectOpenHandles ? "`detectOpenHandles` watches the files run" : undefined,
      mayNarrow: !hasOrder && !isPart && !picks && !whole.collectCoverage,
    });
  }

  /**
   * @param {(tests: any[]) => Promise<void>} runTests
   * @param {Listeners} listeners
   */
  async run(runTests, listeners) {
    const [suite, tests] = [this.#suite, this.#tests];
    const emit = (/** @type {string} */ name, /** @type {unknown[]} */ ...event) =>
      Promise.all([...(listeners.get(name) ?? [])].map((listener) => listener(event)));
    const exitCode = process.exitCode;
    suite.recordAtExit((status) => this.#conclude(status));
    await suite.run(async (positions) => {
      await runTests(tests.filter((_, position) => positions.has(position)));
      this.#readTraces();
    });
    // Jest sets it for a file that logs after its end.
    this.#never = process.exitCode === exitCode ? undefined : WENT_ON;
    mark("segment", REDONE);
    mark("work", REDONE);
    for (const [position, { coverage, ...result }] of suite.held) {
      const test = tests[position];
      await emit("test-file-start", test);
      for (const one of result.testResults) await emit("test-case-result", test.path, one);
      suite.handed(position, result.testResults.length);
      await emit("test-file-success", test, { ...result, ...(coverage && unpacked(coverage)) });
    }
  }

  /**
   * To be called before the reporters, which take parts of a result away.
   * @param {any} test
   * @param {any} [result] None if the file could not be run.
   */
  note(test, result) {
    const position = this.plan.segments[`${test.context.config.id} ${test.path}`] - 1;
    const size = result?.testResults.length ?? 0;
    const noted = {
      hasPassed: Boolean(result && hasPassed(result)),
      milliseconds: result?.perfStats.runtime ?? 0,
      size,
    };
    this.#suite.results.set(position, noted);
    if (!noted.hasPassed) return void Object.assign(noted, { message: result?.failureMessage?.slice(0, 2000) });
    try {
      const { coverage, v8Coverage, ...rest } = result;
      const report = {
        ...JSON.parse(JSON.stringify(rest)),
        coverage: (coverage ?? v8Coverage) && packed({ coverage, v8Coverage }),
      };
      Object.assign(noted, { report });
    } catch {
      Object.assign(noted, { never: "its report holds more than plain data" });
    }
  }

  #readTraces() {
    for (const trace of takeTraces(this.plan.folder)) {
      const [test, result] = [this.#tests[trace.segment - 1], this.#suite.results.get(trace.segment - 1)];
      for (const file of trace.shared) this.#shared.add(file);
      this.#hasImported ||= trace.hasImported;
      this.#hasOwnLoader ||= trace.hasOwnLoader;
      if (!result) continue;
      const { snapshotSerializers, snapshotResolver } = test.context.config;
      // Jest reads their exports by itself.
      const loadedByRunner = [test.path, snapshotResolver, ...snapshotSerializers];
      const uses = trace.modules.map((/** @type {any} */ { file, mode, key, isExact, isHandedOut, ends }) => {
        const variant = `${this.#projects.get(test.context)}/${mode}`;
        const known = `${variant} ${key} ${file}`;
        if (!this.#compiled.has(known)) {
          const text = fs.readFileSync(path.join(this.plan.folder, key), "utf8");
          this.#compiled.set(known, { name: path.relative(process.cwd(), file), variant, text, file });
          this.#modules.sources.add(file);
        }
        const module = this.#compiled.get(known);
        return {
          module,
          ends,
          isHandedOut,
          isExact: isExact || !this.plan.followsFunctions || loadedByRunner.includes(file),
        };
      });
      Object.assign(result, { segment: trace.segment, uses, files: [test.path, ...trace.files] });
      if (trace.hasCompileError) result.never = "it loads a module that does not compile";
      if (trace.leftover) result.never = `${path.relative(process.cwd(), test.path)} leaves ${trace.leftover} changed`;
      // Which files share a worker is chance, so that no suite can rely on it.
      if (trace.leftover && this.isSerial) this.#suite.spoil(result.never ?? "");
    }
  }

  /**
   * @param {number} status Unless it is forced to exit, Jest sets its own later. So this is a test file's doing.
   * @returns {[import("../../javascript/helper/suite.cjs").Common, string?]}
   */
  #conclude(status) {
    this.#readTraces();
    const tests = new Set(this.#tests.map((test) => test.path));
    const sources = [...[...this.#modules.sources].filter((file) => !isInstalled(file)), ...tests];
    const scratch = [...this.#projects.keys()].map(({ config }) => config.cacheDirectory);
    const never = this.#never ?? (status && !this.#whole.forceExit ? WENT_ON : undefined);
    const configs = [this.#whole, ...[...this.#projects.keys()].map(({ config }) => config)];
    const files = new Set([...this.#shared, ...sources.filter((file) => this.#hasImported && !tests.has(file))]);
    const hasPlainStart =
      !this.#hasImported &&
      !configs.some((it) => it.globalSetup) &&
      [...files].every((file) => CONFIGURATION.test(file));
    return [{ sources, files, scratch, hasPlainStart, hasOwnLoader: this.#hasOwnLoader }, never];
  }
}

/** @param {Orders} orders */
function install(orders) {
  /** @type {Run | undefined} */
  let run;
  /** @type {Run | undefined} */
  let running;
  /** @type {WeakMap<object, Listeners>} */
  const listening = new WeakMap();
  let crawls = 0;

  /** @param {any} exports */
  function followRunner(exports) {
    const { prototype } = exports.default;
    const { on, runTests } = prototype;
    const own = /** @type {string} */ (
      Object.keys(require.cache).find((file) => require.cache[file]?.exports === exports)
    );
    prototype.on = function (/** @type {string} */ name, /** @type {(event: any[]) => unknown} */ listener) {
      const listeners = listening.get(this) ?? new Map();
      listening.set(this, listeners.set(name, (listeners.get(name) ?? new Set()).add(listener)));
      return on.call(this, name, (/** @type {any[]} */ event) => {
        if (name === "test-file-success") running?.note(event[0], event[1]);
        if (name === "test-file-failure") running?.note(event[0]);
        return listener(event);
      });
    };
    prototype.runTests = async function (
      /** @type {any[]} */ tests,
      /** @type {any} */ watcher,
      /** @type {any} */ options,
    ) {
      const [whole, listeners] = [this._globalConfig, listening.get(this)];
      // `options` still say whether Jest would have run all the files in its own process.
      const runSome = (/** @type {any[]} */ some) => runTests.call(this, some, watcher, options);
      if (run || !listeners || whole.watch || whole.watchAll) return runSome(tests);
      mark("segment", LOADING);
      try {
        run = new Run(orders, whole, tests, createRequire(own)("@jest/transform"), options.serial);
        await run.choose();
      } catch {
        return runSome(tests);
      }
      running = run;
      return run.run(runSome, listeners).finally(() => (running = undefined));
    };
  }

  /**
   * The crawl looks at every file. What tests can learn from it is among their facts.
   * @param {any} Runtime
   */
  function excuseCrawl(Runtime) {
    const create = Runtime.createHasteMap;
    Runtime.createHasteMap = async (/** @type {unknown[]} */ ...args) => {
      if (crawls++ === 0) mark("segment", REDONE);
      const map = await create.apply(Runtime, args);
      const build = map.build.bind(map);
      map.build = () => build().finally(() => --crawls === 0 && mark("segment", START));
      return map;
    };
  }

  mark("runner");
  const files = followFiles(() => running?.plan);
  enterWorkers(WORKER, path.join(__dirname, "worker.cjs"), () => running?.brief);
  onLoad({
    ...files,
    "jest-runner": followRunner,
    "jest-runtime"(exports) {
      excuseCrawl(exports.default);
      files["jest-runtime"](exports);
    },
  });
}

module.exports = { install };
