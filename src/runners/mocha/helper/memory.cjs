// The part of the process's memory that one test file can come to, by module.
"use strict";

const { realpathSync } = require("node:fs");
const path = require("node:path");

const { Builtins } = require("../../javascript/helper/builtins.cjs");
const { aside } = require("../../javascript/helper/engine.cjs");
const { isInstalled } = require("../../javascript/helper/installed.cjs");
const { Closures } = require("./closures.cjs");
const { NYC_ID, isCounter } = require("./coverage.cjs");
const { Imports } = require("./imports.cjs");
const { Inspector } = require("./inspector.cjs");
const { State } = require("./state.cjs");

/** @typedef {Map<string, string | undefined>} Digests By module. */

const [GLOBALS, ROOT_HOOKS] = ["a global", "what the root hooks share"];
/** The digest of a module that is not loaded, or that a test has loaded and not changed. */
const UNTOUCHED = "";
const HELPERS = path.resolve(__dirname, "../..");
const OF_EVERY_CONTEXT = ["_runnable", "test", "currentTest"];
/** Above those of the test files. */
const FIRST_SEGMENT = 2 ** 24;

class Memory {
  #builtins = new Builtins();
  #variables = { ...process.env };
  #folder = process.cwd();
  /** @type {Map<string, import("./state.cjs").Look>} Until a test file changes anything. */
  #looks = new Map();
  /** @type {Map<string, string>} By file, the hashes of its code as a transform has left it. */
  #code = new Map();
  /** @type {Map<string, { segment: number, digest?: string }>} The modules that a test was the first to load. */
  #late = new Map();
  /** @type {Set<string>} What every file can come to. */
  #common = new Set();
  /** @type {Digests | undefined} What the running file has found. */
  #found;
  /** @type {any} */
  #root;
  #isLoading = false;
  #segments = FIRST_SEGMENT;
  #inspector = new Inspector();
  #closures = new Closures(this.#inspector);
  #imports;
  #state;

  /**
   * To be made before any of the project's code runs.
   * @param {any} Mocha
   * @param {string} folder Mocha's.
   */
  constructor(Mocha, folder) {
    this.#imports = new Imports(folder, this.#builtins);
    this.#builtins.watch("globalThis", globalThis);
    for (const name of ["Intl", "JSON", "Math", "Reflect", "console", "crypto", "performance", "process"]) {
      this.#builtins.watch(name, Reflect.get(globalThis, name));
    }
    const own = [Mocha, Mocha.Context, Mocha.Runnable, Mocha.Runner, Mocha.Suite];
    this.#state = new State({
      inspector: this.#inspector,
      closures: this.#closures,
      isRunners: (file) => file.startsWith(`${folder}/`) || file.startsWith(`${HELPERS}/`),
      nameOf: (value) =>
        this.#builtins.nameOf(value) ??
        (value === process.env || isCounter(value) || own.some((made) => value instanceof made) ? "shared" : undefined),
    });
  }

  /** To be called before the first test file loads. */
  beforeFiles() {
    this.#imports.comeFirst();
    const files = this.#inspector.scripts().map(({ file }) => file);
    this.#common = new Set(
      files.filter((file) => path.isAbsolute(file) && !isInstalled(file) && !file.startsWith(HELPERS)),
    );
  }

  /**
   * @param {string[]} files The test files, which have all loaded.
   * @param {any} root Mocha's suite of them all.
   */
  async afterFiles(files, root) {
    this.#root = root;
    for (const { file } of this.#rootHooks()) if (file) this.#common.add(realpathSync(file));
    const [scripts, modules] = [this.#inspector.scripts(), this.#imports.reachedFrom([...this.#common, ...files])];
    for (const { file, hash } of scripts)
      if (!this.#code.get(file)?.includes(hash)) this.#code.set(file, (this.#code.get(file) ?? "") + hash);
    await this.#imports.fetch(scripts, modules);
    this.#adopt(modules);
    this.#imports.around = (load) => this.#loadLate(load);
    this.#imports.onImport = (file) => this.#isLoading || this.#meet([file]);
  }

  /** @param {Iterable<string>} files */
  #adopt(files) {
    for (const file of [...files].sort((one, other) => Number(isInstalled(other)) - Number(isInstalled(one)))) {
      for (const { exports } of this.#imports.modules.get(file) ?? []) this.#state.adopt(file, exports);
    }
  }

  /**
   * What such a module reads as it loads counts for each file that uses it, so it has a segment of its own.
   * @template T
   * @param {() => T} load
   */
  #loadLate(load) {
    if (this.#isLoading) return load();
    const [known, segment] = [this.#imports.modules.size, ++this.#segments];
    this.#isLoading = true;
    try {
      return aside(segment, load);
    } finally {
      this.#isLoading = false;
      if (this.#imports.modules.size > known) {
        const loaded = [...this.#imports.modules.keys()].slice(known);
        const modules = [...this.#imports.reachedFrom(loaded.slice(-1))].filter((file) => loaded.includes(file));
        this.#adopt(modules);
        this.#closures.expire();
        for (const file of modules) this.#late.set(file, { segment, digest: this.#lookAnew(file).digest });
      }
    }
  }

  /** @returns {any[]} */
  #rootHooks() {
    return ["_beforeAll", "_beforeEach", "_afterEach", "_afterAll"].flatMap((kind) => this.#root[kind]);
  }

  manifests() {
    return this.#imports.manifests();
  }

  /** What a file can read as it loads, apart from modules. */
  surroundings() {
    const names = [...new Set([...Object.keys(this.#variables), ...Object.keys(process.env)])].sort();
    const changed = names.filter((name) => process.env[name] !== this.#variables[name] && name !== NYC_ID);
    return [path.relative(this.#folder, process.cwd()), ...changed.map((name) => `${name}=${process.env[name]}`)];
  }

  /**
   * @param {string} name
   * @returns {unknown[]}
   */
  #valuesOf(name) {
    if (name === GLOBALS) {
      const listeners = process
        .eventNames()
        .map((event) => `${String(event)} ${process.listenerCount(/** @type {any} */ (event))}`);
      const streams = [process.stdout, process.stderr].flatMap(({ write, isTTY, columns }) => [write, isTTY, columns]);
      const changes = this.#builtins.changes().sort(([one], [other]) => (one < other ? -1 : 1));
      return [...this.surroundings(), ...listeners.sort(), process.exitCode, ...streams, ...changes.flat()];
    }
    if (name === ROOT_HOOKS) {
      const context = Object.entries(this.#root.ctx).filter(([key]) => !OF_EVERY_CONTEXT.includes(key));
      return [...this.#rootHooks().map((hook) => hook.fn), ...context.flat()];
    }
    return [this.#code.get(name), ...[...(this.#imports.modules.get(name) ?? [])].map((module) => module.exports)];
  }

  /** @param {string} name */
  #lookAnew(name) {
    const look = this.#state.look(name, () => this.#valuesOf(name));
    this.#looks.set(name, look);
    return look;
  }

  /** @param {string} name */
  #digestOf(name) {
    // Nothing has the exports of a module that a test has loaded with `import()`.
    if (path.isAbsolute(name) && !this.#imports.modules.has(name) && !this.#code.has(name)) {
      return this.#imports.isImported(name) ? undefined : UNTOUCHED;
    }
    const { digest } = this.#looks.get(name) ?? this.#lookAnew(name);
    return digest && digest === this.#late.get(name)?.digest ? UNTOUCHED : digest;
  }

  /** @param {string[]} files */
  #meet(files) {
    const found = this.#found;
    if (!found) return;
    this.#closures.expire();
    const names = this.#imports.reachedFrom(files);
    for (const name of names) {
      if (found.has(name)) continue;
      found.set(name, this.#digestOf(name));
      for (const other of this.#looks.get(name)?.others ?? []) names.add(other);
    }
  }

  /**
   * Notes what a file finds as its tests are about to run.
   * @param {string} file
   */
  begin(file) {
    this.#found = new Map();
    this.#meet([GLOBALS, ROOT_HOOKS, ...this.#common, file]);
  }

  /**
   * The first thing that is not as the file once found it.
   * @param {Record<string, string>} then
   */
  difference(then) {
    const before = new Map(Object.entries(then).map(([name, digest]) => [this.#fileOf(name), digest]));
    const names = new Set([...(this.#found?.keys() ?? []), ...before.keys()]);
    const name = [...names].find((name) => !before.has(name) || this.#digestOf(name) !== before.get(name));
    return name && this.#nameOf(name);
  }

  /** @param {string} name */
  #fileOf(name) {
    return name === GLOBALS || name === ROOT_HOOKS ? name : path.resolve(this.#folder, name);
  }

  /** @param {string} name */
  #nameOf(name) {
    return path.isAbsolute(name) ? path.relative(this.#folder, name) : name;
  }

  /** To be called when the file's tests have run. Without `begin`, they may have changed anything. */
  end() {
    if (!this.#found) this.#looks.clear();
    const found = [...(this.#found ?? [])];
    this.#found = undefined;
    this.#closures.expire();
    const unseen = found.find(([, digest]) => digest === undefined)?.[0];
    const isChanged = (/** @type {[string, string | undefined]} */ [name, digest]) => {
      this.#looks.delete(name);
      return this.#digestOf(name) !== digest;
    };
    const changed = unseen ? undefined : found.find(isChanged)?.[0];
    // Any module may hold the objects that have changed.
    if (unseen || changed) this.#looks.clear();
    const names = found.map(([name]) => name);
    return {
      unseen: unseen && this.#nameOf(unseen),
      changed: changed && this.#nameOf(changed),
      digests: Object.fromEntries(found.map(([name, digest]) => [this.#nameOf(name), digest])),
      files: names.filter((name) => path.isAbsolute(name) && !isInstalled(name)),
      segments: [...new Set(names.flatMap((name) => this.#late.get(name)?.segment ?? []))],
    };
  }
}

module.exports = { Memory };
