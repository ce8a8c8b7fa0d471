// Follows the test files that one process runs, be it a worker or Jest's own.
//
// A file's segment lasts as long as its sandbox. What Jest keeps from one file for the next is kept out of it:
// its resolver's findings count for all files, and a transform is done again by whoever wants to reuse one.
"use strict";

const { existsSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const vm = require("node:vm");

const { LOADING, REDONE, aside, mark } = require("../../javascript/helper/engine.cjs");
const { Entries } = require("../../javascript/helper/entries.cjs");
const { isInstalled } = require("../../javascript/helper/installed.cjs");
const { hash } = require("../../javascript/helper/units.cjs");
const { modeOf, withoutSourceMap } = require("./modules.cjs");
const { Leftovers } = require("./leftovers.cjs");
const { mayHaveImported, ownBuilders, sharedFiles } = require("./shared.cjs");

/**
 * @typedef {object} Plan
 * @property {string} folder For the traces, and the modules' texts.
 * @property {Record<string, number>} segments By project id and file.
 * @property {boolean} followsFunctions
 */

/** @type {Map<string, { code: string, key: string, text: string }>} By project, mode and file. */
const stored = new Map();

/**
 * Leaves a module's text for Jest's own process.
 * @param {string} folder
 * @param {string} name
 * @param {string} code
 */
function store(folder, name, code) {
  let known = stored.get(name);
  if (known?.code !== code) {
    const text = withoutSourceMap(code);
    stored.set(name, (known = { code, text, key: hash(text).replaceAll("/", "_") }));
    const file = path.join(folder, known.key);
    if (!existsSync(file)) {
      const own = `${file}.${process.pid}.${require("node:worker_threads").threadId}`;
      writeFileSync(own, text);
      renameSync(own, file);
    }
  }
  return known;
}

// V8 walks its whole heap when it starts to record, so all of a process's files share one recording.
const entries = new Entries();
// Taking from it gets dearer with each script in memory, so it ends when that has cost more than this. A file
// that goes without counts as having entered every function.
const FREE_SECONDS = 1;
const SHARE = 0.1;
let spent = 0;
let hasGivenUp = false;

function processorSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

function giveUp() {
  hasGivenUp = true;
  entries.stop();
}

/** @param {Set<string>} scripts */
function takeEntries(scripts) {
  const before = processorSeconds();
  const ends = entries.take((script) => scripts.has(script));
  spent += processorSeconds() - before;
  if (spent > FREE_SECONDS + SHARE * before) giveUp();
  return ends;
}

class File {
  /** @type {Map<string, { file: string, mode: string, code: string, key: string, text: string }>} */
  #modules = new Map();
  /** @type {Set<string>} What Jest has read for the sandbox. */
  #read = new Set();
  /** @type {Set<string>} The same, if it has not compiled since. */
  #whole = new Set();
  /** Those of the project's modules. */
  #exports = new Set();
  #ownModules = 0;
  #isCompiling = false;
  #plan;
  #segment;
  #leftovers;
  #builders;
  /** V8 tells of a function once, and shares it among scripts with the same text. This makes them differ. */
  #suffix;

  /**
   * @param {Plan} plan
   * @param {number} segment
   * @param {() => string[]} builders
   */
  constructor(plan, segment, builders) {
    this.#builders = builders;
    this.#plan = plan;
    this.#segment = segment;
    this.#leftovers = new Leftovers();
    this.#suffix = plan.followsFunctions && !hasGivenUp ? `\n// ${segment}` : "";
  }

  /**
   * Takes the arguments of Jest's `Runtime`.
   * @param {any[]} args
   */
  begin([config, environment, , transformer, cache]) {
    const get = cache.get.bind(cache);
    cache.get = (/** @type {string} */ file) => {
      if (this.#isCompiling || isInstalled(file)) return get(file);
      if (!this.#read.has(file)) this.#whole.add(file);
      this.#read.add(file);
      try {
        if (!cache.has(file))
          cache.set(
            file,
            aside(REDONE, () => readFileSync(file, "utf8")),
          );
      } catch {
        // Jest reads it by itself, and reports why it cannot.
      }
      return get(file);
    };
    for (const method of ["transform", "transformAsync"]) {
      const transform = transformer[method].bind(transformer);
      transformer[method] = (/** @type {string} */ file, /** @type {any} */ options, /** @type {string} */ source) => {
        const isAsItIs = isInstalled(file) && !transformer.shouldTransform(file);
        if (isAsItIs || this.#isCompiling) return transform(file, options, source);
        const note = (/** @type {any} */ result) => {
          this.#note(config, file, modeOf(options), result.code);
          return { ...result, code: result.code + this.#suffix };
        };
        this.#isCompiling = true;
        try {
          const result = aside(REDONE, () => transform(file, options, source));
          return method === "transform" ? note(result) : result.then(note);
        } catch (error) {
          this.hasCompileError = true;
          throw error;
        } finally {
          this.#isCompiling = false;
        }
      };
    }
    if (this.#plan.followsFunctions) {
      entries.texts.clear();
      entries.watchTexts(vm.runInContext("Function.prototype", environment.getVmContext()));
      if (!hasGivenUp) entries.start();
    }
    mark("work", this.#segment);
  }

  /**
   * @param {any} config
   * @param {string} file
   * @param {string} mode
   * @param {string} code
   */
  #note(config, file, mode, code) {
    this.#whole.delete(file);
    if (!isInstalled(file)) this.#ownModules += 1;
    this.#modules.set(`${mode} ${file}`, {
      file,
      mode,
      ...store(this.#plan.folder, `${config.id} ${mode} ${file}`, code),
    });
  }

  /**
   * @param {string} from
   * @param {unknown} name
   * @param {() => any} load
   */
  require(from, name, load) {
    const isBuiltin = typeof name === "string" && Module.isBuiltin(name);
    if (isBuiltin) this.#leftovers.watch(name);
    // With this a test can end the recording, and V8 would go on to tell of only some functions.
    if (isBuiltin && name.includes("inspector")) giveUp();
    const known = this.#ownModules;
    const exports = load();
    if (this.#ownModules > known) this.#exports.add(exports);
    // What a library takes from a module of the project's is not looked into, nor what is taken from a built-in one.
    if (this.#exports.has(exports) && (isBuiltin || isInstalled(from ?? ""))) this.isLoadedByLibrary = true;
    return exports;
  }

  /** @param {number} offset Where Jest 29 starts a module's text in its script. */
  end(offset) {
    mark("work", LOADING);
    const ends = takeEntries(new Set([...this.#modules.values()].map(({ file }) => file)));
    const texts = [...entries.texts];
    const modules = [...this.#modules.values()].map(({ file, mode, code, key, text }) => {
      const own = ends.get(file)?.map((end) => end - (mode[2] === "1" ? 0 : offset));
      const length = code.length + this.#suffix.length;
      const isSeen = own?.some((end) => end >= length && end <= length + "\n}});".length);
      const isExact = isInstalled(file) || texts.some((shown) => text.includes(shown));
      return { file, mode, key, isExact, isHandedOut: this.isLoadedByLibrary, ends: isSeen ? own : undefined };
    });
    const builders = this.#builders();
    const trace = {
      segment: this.#segment,
      modules,
      files: [...this.#whole],
      shared: sharedFiles(),
      hasOwnLoader: builders.length > 0,
      hasImported: aside(REDONE, () => mayHaveImported(builders)),
      hasCompileError: this.hasCompileError,
      leftover: this.#leftovers.find(),
    };
    writeFileSync(path.join(this.#plan.folder, `${this.#segment}.json`), JSON.stringify(trace));
  }
}

/**
 * The changes to Jest's packages, for `onLoad`.
 * @param {() => Plan | undefined} planOf
 */
function followFiles(planOf) {
  /** @type {WeakMap<object, File>} */
  const files = new WeakMap();
  /** @type {any} */
  let resolving;
  return {
    "jest-runtime"(/** @type {any} */ exports) {
      const { prototype } = exports.default;
      const { requireModuleOrMock, teardown } = prototype;
      prototype.requireModuleOrMock = function (/** @type {string} */ from, /** @type {unknown} */ name) {
        const [file, load] = [files.get(this), () => requireModuleOrMock.call(this, from, name)];
        return file ? file.require(from, name, load) : load();
      };
      prototype.teardown = function () {
        const offset = this.constructModuleWrapperStart?.().length ?? 0;
        teardown.call(this);
        try {
          files.get(this)?.end(offset);
        } catch {
          // A file without a trace is not reused.
        }
        files.delete(this);
      };
      exports.default = new Proxy(exports.default, {
        construct(Runtime, args, made) {
          // The constructor empties that cache.
          const source = args[4].get(args[6]);
          const runtime = Reflect.construct(Runtime, args, made);
          const plan = planOf();
          const segment = plan?.segments[`${args[0].id} ${args[6]}`];
          const builders = () => ownBuilders(args[0], source, resolving.resolveTestEnvironment);
          if (plan && segment) files.set(runtime, new File(plan, segment, builders));
          files.get(runtime)?.begin(args);
          return runtime;
        },
      });
    },
    "jest-resolve"(/** @type {any} */ exports) {
      const Resolver = (resolving = exports).default;
      const cached = ["findNodeModule", "findNodeModuleAsync"];
      if ("SourceTextModule" in vm) cached.push("unstable_shouldLoadAsEsm");
      for (const name of cached) {
        const find = Resolver[name];
        Resolver[name] = (/** @type {unknown[]} */ ...args) =>
          planOf() ? aside(LOADING, () => find.apply(Resolver, args)) : find.apply(Resolver, args);
      }
    },
  };
}

module.exports = { followFiles };
