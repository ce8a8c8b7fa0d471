// In Vitest's own process: keeps the files that hold from its pool, and reports their recorded results.
"use strict";

const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const { LOADING, REDONE, START, mark } = require("../../javascript/helper/engine.cjs");
const { Suite, meaningfulArguments, portable, takeTraces } = require("../../javascript/helper/suite.cjs");
const { enterWorkers } = require("../../javascript/helper/workers.cjs");
const { excuseCountingCores } = require("./cores.cjs");
const { Modules } = require("./modules.cjs");
const { Reports } = require("./reports.cjs");

/** @typedef {import("../../javascript/helper/engine.cjs").Orders} Orders */

const WORKER = /\/(vitest\/dist\/workers\/(forks|threads)|tinypool\/dist\/entry\/(process|worker))\.js$/;
const SWITCHES = `--run --watch --silent --color --passWithNoTests --hideSkippedTests --fileParallelism --cache
  --clearScreen --changed --coverage`;
const VALUED = "--reporter --outputFile --maxWorkers --minWorkers --bail --project --dir --exclude --shard";
/** What `typecheck`, which always runs, calls an error in a source, and one in no file. */
const TYPE_ERRORS = ["Unhandled Source Error", "Typecheck Error"];
/** Of what a worker is told, these change no file's result. */
const SCHEDULING = ["maxWorkers", "minWorkers", "fileParallelism", "bail", "mergeReportsLabel"];

/**
 * Why a file does not get a worker of its own that Click can follow.
 * @param {any} spec
 */
function obstacleOf({ pool, project: { config } }) {
  const options = config.poolOptions?.[pool] ?? {};
  if (pool === "typescript") return "`typecheck` checks the whole project";
  if (pool !== "forks" && pool !== "threads") return `it runs in the pool ${pool}`;
  if (config.isolate === false || options.isolate === false || options.singleFork || options.singleThread) {
    return "it shares a worker with other files";
  }
  return config.experimental?.viteModuleRunner === false ? "it runs without Vite's module runner" : undefined;
}

/**
 * @param {any} vitest
 * @param {any} project
 * @returns {[string, string]}
 */
function configurationOf(vitest, project) {
  const told = { ...project.serializedConfig };
  for (const name of SCHEDULING) delete told[name];
  const { seed, ...sequence } = told.sequence;
  const { environment, execArgv, sequence: { shuffle } = sequence } = project.config;
  const value = {
    ...told,
    sequence: { ...sequence, seed: shuffle ? seed : undefined },
    more: [environment, execArgv, vitest.config.env, project.getProvidedContext()],
    // Plugins work these out from the dependencies in `package.json`, which do not count by themselves.
    inlined: [project.config.server?.deps, project.vite.config.ssr?.noExternal, project.vite.config.ssr?.external],
    files: [vitest.vite, project.vite].map(({ config }) => config.configFileDependencies?.toSorted()),
  };
  // Coverage names files by their whole paths.
  const place = vitest.coverageProvider ? process.cwd() : "";
  return [`the configuration of ${project.name || "Vitest"}`, portable(value) + place];
}

/** @param {any} config */
function hasGlobalSetup(config) {
  return [config.globalSetup ?? []].flat().length > 0;
}

/** @param {any} task */
function sizeOf(task) {
  return task.tasks
    ? task.tasks.reduce((/** @type {number} */ sum, /** @type {any} */ inner) => sum + sizeOf(inner), 0)
    : 1;
}

/**
 * @param {any} task
 * @returns {boolean}
 */
function hasPassed(task) {
  const isSettled = ["pass", "skip", "todo"].includes(task.result?.state ?? task.mode);
  return isSettled && (task.tasks ?? []).every(hasPassed);
}

/**
 * @param {any} task
 * @returns {string | undefined}
 */
function firstErrorOf(task) {
  const own = task.result?.state === "fail" ? task.result.errors?.[0]?.message : undefined;
  return typeof own === "string" ? own : task.tasks?.map(firstErrorOf).find(Boolean);
}

/**
 * Where Vitest keeps compiled modules, durations and coverage.
 * @param {any} vitest
 * @returns {string[]}
 */
function scratchOf(vitest) {
  const places = [vitest, ...vitest.projects].flatMap(({ config, tmpDir, _tmpDir }) => [
    tmpDir,
    _tmpDir,
    config.fsModuleCachePath ?? config.experimental?.fsModuleCachePath,
  ]);
  const { cachePath } = vitest.cache._results ?? vitest.cache.results;
  return [...places, cachePath, vitest._fsCache?.rootCache, vitest.config.coverage.reportsDirectory].filter(Boolean);
}

class Run {
  #workers = 0;
  #folder;
  #orders;
  #vitest;
  #filters;
  #modules;

  /**
   * @param {Orders} orders
   * @param {any} vitest
   * @param {string[]} filters
   */
  constructor(orders, vitest, filters) {
    this.#folder = fs.mkdtempSync(path.join(orders.scratch, "vitest-"));
    // Coverage has offsets and lines, and takes V8's own for itself.
    this.#orders = { ...orders, followsFunctions: orders.followsFunctions && !vitest.coverageProvider };
    this.#vitest = vitest;
    this.#filters = filters;
    this.#modules = new Modules(vitest.projects);
  }

  brief() {
    return { segment: ++this.#workers, folder: this.#folder, followsFunctions: this.#orders.followsFunctions };
  }

  /** @param {any[]} specs */
  async #choose(specs) {
    const { config } = this.#vitest;
    const projects = [...new Set(specs.map((spec) => spec.project))];
    const facts = new Map(projects.map((project) => [project, configurationOf(this.#vitest, project)]));
    const tests = specs.map((spec) => {
      const parts = [spec.testLines, spec.testNamePattern?.source, spec.testIds, spec.testNames].filter(
        (it) => it?.length,
      );
      const kind = [spec.project.name, spec.pool === "typescript" && "types", ...parts].filter(Boolean);
      const id = path.relative(process.cwd(), spec.moduleId) + (kind.length > 0 ? ` (${kind.join(", ")})` : "");
      const fact = /** @type {[string, string]} */ (facts.get(spec.project));
      return { id, file: spec.moduleId, facts: [fact], always: obstacleOf(spec) };
    });
    const [suite, environment] = [new Suite(this.#orders, tests), { ...process.env }];
    const setting = [
      ...meaningfulArguments(SWITCHES, VALUED, this.#filters),
      ...(this.#vitest.coverageProvider ? ["--coverage"] : []),
    ];
    const compiled = await suite.compile(suite.recall("vitest", setting), this.#modules);
    const configs = projects.map((project) => project.config);
    // Vitest refuses such projects, but only if it is given files of both.
    const clashes = configs.some((one) =>
      configs.some(
        (other) => one.sequence.groupOrder === other.sequence.groupOrder && one.maxWorkers !== other.maxWorkers,
      ),
    );
    const hasOrder = [config, ...configs].some(
      (own) => own.fileParallelism === false || own.sequence.groupOrder || hasGlobalSetup(own),
    );
    const isPlain = config.sequence.sequencer?.name === "BaseSequencer" && tests.every((test) => !test.always);
    const isWhole =
      this.#filters.length === 0 && !config.changed && !config.related && !config.shard && !config.testNamePattern;
    suite.choose({
      ...compiled,
      environment,
      all: clashes ? "its projects differ in `maxWorkers`" : undefined,
      mayNarrow: isWhole && isPlain && !hasOrder && !clashes && !this.#vitest.coverageProvider,
    });
    return suite;
  }

  /**
   * @param {any[]} specs
   * @param {(specs: any[]) => Promise<void>} runInPool
   */
  async runTests(specs, runInPool) {
    const vitest = this.#vitest;
    mark("segment", LOADING);
    const suite = await this.#choose(specs).catch(() => undefined);
    if (!suite) return runInPool(specs);
    const reports = new Reports(vitest);
    const [sources, own, scratch] = [new Set(), new Set(), scratchOf(vitest)];
    suite.recordAtExit(() => {
      const mayBeOfTest = (/** @type {any} */ error) => !TYPE_ERRORS.includes(error?.type);
      const hasErrors = vitest.state.getUnhandledErrors().some(mayBeOfTest) || vitest.state.leakSet?.size > 0;
      const never = hasErrors || reports.hasGaps ? "the run had an error outside its tests" : undefined;
      const hasPlainStart = ![vitest, ...vitest.projects].some(({ config }) => hasGlobalSetup(config));
      return [{ sources, files: own, scratch, hasPlainStart }, never];
    });
    try {
      await suite.run(async (positions) => {
        try {
          await runInPool(specs.filter((_, position) => positions.has(position)));
        } finally {
          await this.#collect(suite, specs, positions, reports);
        }
      });
    } finally {
      const files = this.#modules.files();
      for (const file of [...files.sources, ...specs.map((spec) => spec.moduleId)]) sources.add(file);
      for (const file of files.own) own.add(file);
      mark("segment", REDONE);
      for (const [position, events] of suite.held) {
        suite.handed(position, sizeOf(await reports.tell(specs[position].project, events)));
      }
      if (suite.skipped.size === specs.length) vitest.config.passWithNoTests = true;
    }
  }

  /**
   * @param {InstanceType<typeof Suite>} suite
   * @param {any[]} specs
   * @param {Set<number>} positions Those that the pool was given.
   * @param {InstanceType<typeof Reports>} reports
   */
  async #collect(suite, specs, positions, reports) {
    const traces = takeTraces(this.#folder).filter((trace) => trace.files.length === 1);
    const byFile = new Map(traces.map((trace) => [`${trace.project}\n${trace.files[0]}`, trace]));
    for (const position of positions) {
      const { project, moduleId, testModule } = specs[position];
      const file = testModule?.task;
      if (!file || (!file.result && file.mode !== "skip")) continue;
      const trace = suite.tests[position].always ? undefined : byFile.get(`${project.name}\n${moduleId}`);
      const uses = trace && (await this.#usesOf(trace, project, moduleId));
      const report = reports.of(file);
      const parts = [
        file.result?.duration,
        file.collectDuration,
        file.setupDuration,
        file.environmentLoad,
        file.prepareDuration,
      ];
      suite.results.set(position, {
        hasPassed: hasPassed(file),
        milliseconds: parts.reduce((sum, part) => sum + (part || 0), 0),
        size: sizeOf(file),
        message: firstErrorOf(file)?.slice(0, 2000),
        report: report?.events,
        never: this.#vitest.isCancelling ? "the run was cut short" : report ? report.never : "its report was not seen",
        segment: uses ? trace.segment : undefined,
        uses,
        // Vitest goes by its comments, even where it is never evaluated.
        files: [moduleId],
      });
    }
  }

  /**
   * Nothing, unless Vite still gives each module as the worker had it.
   * @param {any} trace
   * @param {any} project
   * @param {string} testFile
   */
  async #usesOf(trace, project, testFile) {
    const { snapshotSerializers = [], runner, diff, snapshotEnvironment } = project.config;
    // Vitest reads their exports by itself.
    const loadedByRunner = [testFile, ...snapshotSerializers, runner, diff, snapshotEnvironment];
    const uses = [];
    for (const { id, length, isShown, ends } of trace.modules) {
      const module = await this.#modules.evaluated(project, trace.mode, id);
      if (module?.text.length !== length) return undefined;
      const isOwn = module?.file === id && !id.includes("/node_modules/") && !loadedByRunner.includes(id);
      const isExact = !this.#orders.followsFunctions || isShown || !isOwn;
      // What code takes from a built-in module is not looked into, and a mock can stand for one.
      if (module) uses.push({ module, isExact, ends, isHandedOut: id.includes("/__mocks__/") });
    }
    return uses.some((use) => use.module.file === testFile) ? uses : undefined;
  }
}

/**
 * Threads share the pool on which Node.js reads files, so that Vite's reads there would pass for a test's.
 */
function readOnThisThread() {
  const { readFile } = fs.promises;
  /** @type {(file: any, options?: any) => Promise<any>} */
  const read = async (file, options) =>
    typeof file === "string" && !options?.signal && fs.statSync(file, { throwIfNoEntry: false })?.isFile()
      ? fs.readFileSync(file, options)
      : readFile(file, options);
  Object.assign(fs.promises, { readFile: read });
  syncBuiltinESMExports();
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
  return undefined;
}

/**
 * @param {Orders} orders
 * @param {string} script
 */
function install(orders, script) {
  /** @type {Run | undefined} */
  let run;

  /**
   * @param {any} vitest
   * @param {string[]} filters
   */
  function follow(vitest, filters) {
    const setUp = vitest.initializeGlobalSetup;
    // The pool exists by now, and gets the files next.
    vitest.initializeGlobalSetup = async (/** @type {any[]} */ all) => {
      delete vitest.initializeGlobalSetup;
      mark("segment", START);
      await setUp.call(vitest, all);
      const { pool } = vitest;
      const { runTests } = pool;
      if (all.some((spec) => spec.pool === "threads")) readOnThisThread();
      const started = (run = new Run(orders, vitest, filters));
      pool.runTests = (/** @type {any[]} */ specs, /** @type {unknown} */ invalidated) => {
        pool.runTests = runTests;
        return started.runTests(specs, (some) => pool.runTests(some, invalidated));
      };
    };
    mark("segment", REDONE);
  }

  mark("runner");
  excuseCountingCores();
  enterWorkers(WORKER, path.join(__dirname, "worker.cjs"), () => run?.brief());
  process.nextTick(async () => {
    const prototype = (await mainClass(script).catch(() => undefined))?.prototype;
    const start = prototype?.start;
    if (!prototype?.initializeGlobalSetup) return;
    const findWorkspace = prototype.resolveWorkspaceConfigPath;
    // Vitest 3 lists the root for it. The projects that it leads to are among each file's facts.
    prototype.resolveWorkspaceConfigPath &&= function () {
      mark("segment", REDONE);
      return findWorkspace.call(this).finally(() => mark("segment", START));
    };
    prototype.start = function (/** @type {string[] | undefined} */ filters) {
      prototype.start = start;
      const major = Number.parseInt(this.version);
      // Before Vitest 5 the pool takes a shard's share of whatever files it is given.
      const isPlainRun = !this.config.watch && this.mode !== "benchmark" && !(this.config.shard && major < 5);
      if (major >= 3 && major <= 5 && this._testRun && isPlainRun) follow(this, filters ?? []);
      return start.call(this, filters);
    };
  });
}

module.exports = { install };
