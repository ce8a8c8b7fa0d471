// Which module loads which. Mocha's files share their modules, so the kernel sees only the first to load one.
"use strict";

const Module = require("node:module");
const { dirname, isAbsolute, join, sep } = require("node:path");

const { LOADING, aside } = require("../../javascript/helper/engine.cjs");
const { fileOf } = require("../../javascript/helper/entries.cjs");
const { isInstalled } = require("../../javascript/helper/installed.cjs");

/** Before a URL, it has that very module imported, whatever the project's own hooks would make of it. */
const AS_IT_IS = "click:";

/**
 * Node.js keeps what it learns in a search for a module, so that counts for every test file.
 * @template T
 * @param {string | undefined} parent
 * @param {() => T} search
 */
function searchFor(parent, search) {
  return parent && !isInstalled(parent) ? aside(LOADING, search) : search();
}

/**
 * @template K, V
 * @param {Map<K, Set<V>>} sets
 * @param {K} key
 * @param {V} value
 * @returns {boolean} Whether it is new there.
 */
function add(sets, key, value) {
  const set = sets.get(key) ?? new Set();
  sets.set(key, set);
  return set.size < set.add(value).size;
}

class Imports {
  /** @type {Map<string, Set<string>>} */
  #edges = new Map();
  /** @type {Map<string, Set<{ exports: unknown }>>} By file, those that were loaded first at the front. */
  modules = new Map();
  /** @type {Set<string>} */
  #urls = new Set();
  /** @type {Set<string>} The same as files. */
  #imported = new Set();
  /** @type {{ deregister(): void } | undefined} */
  #hooks;
  /** @type {(file: string) => void} Hears of each import that one module had not made before. */
  onImport = () => {};
  /** @type {<T>(load: () => T) => T} */
  around = (load) => load();
  #mocha;
  #builtins;

  /**
   * @param {string} mocha Its folder.
   * @param {import("../../javascript/helper/builtins.cjs").Builtins} builtins
   */
  constructor(mocha, builtins) {
    this.#mocha = mocha + sep;
    this.#builtins = builtins;
    const loader = /** @type {any} */ (Module);
    loader._load = new Proxy(loader._load, {
      apply: (load, self, args) => {
        const [request, parent] = args;
        let file;
        const exports = this.around(() => {
          const loaded = Reflect.apply(load, self, args);
          file = this.#noteModule(request, parent, loaded);
          return loaded;
        });
        if (file && parent?.filename) this.#link(parent.filename, file);
        return exports;
      },
    });
    loader._resolveFilename = new Proxy(loader._resolveFilename, {
      apply: (resolve, self, args) => searchFor(args[1]?.filename, () => Reflect.apply(resolve, self, args)),
    });
    this.comeFirst();
  }

  /** The hook that is added last is asked first, and alone sees what the others resolve by themselves. */
  comeFirst() {
    this.#hooks?.deregister();
    this.#hooks = Module.registerHooks({
      resolve: (specifier, context, next) => {
        if (specifier.startsWith(AS_IT_IS)) return { url: specifier.slice(AS_IT_IS.length), shortCircuit: true };
        const resolved = searchFor(context.parentURL, () => next(specifier, context));
        const { url } = resolved;
        if (![...(context.conditions ?? [])].includes("import")) return resolved;
        if (Module.isBuiltin(url)) this.#builtins.watch(url.slice("node:".length), process.getBuiltinModule(url));
        else if (context.parentURL) {
          this.#urls.add(url);
          this.#imported.add(fileOf(url));
          this.#link(fileOf(context.parentURL), fileOf(url));
        }
        return resolved;
      },
    });
  }

  /**
   * @param {string} request
   * @param {any} parent
   * @param {unknown} exports
   * @returns {string | undefined} Its file.
   */
  #noteModule(request, parent, exports) {
    if (Module.isBuiltin(request)) return void this.#builtins.watch(request.replace("node:", ""), exports);
    let file;
    try {
      file = /** @type {any} */ (Module)._resolveFilename(request, parent);
    } catch {
      // A hook has resolved it.
      file = parent?.children?.findLast((/** @type {any} */ child) => child.exports === exports)?.filename;
    }
    const module = require.cache[file];
    if (module) add(this.modules, file, module);
    return file;
  }

  /**
   * @param {string} parent
   * @param {string} file
   */
  #link(parent, file) {
    const isMochas = (/** @type {string} */ its) => its.startsWith(this.#mocha);
    if (!isMochas(parent) && !isMochas(file) && add(this.#edges, parent, file)) this.onImport(file);
  }

  /** Each `package.json` that Node.js may have read, once for all, as it loaded a module of the project's. */
  manifests() {
    const folders = new Set();
    const files = [...this.modules.keys(), ...this.#imported].filter((it) => isAbsolute(it) && !isInstalled(it));
    for (const file of files) {
      for (let at = dirname(file); !folders.has(at); at = dirname(at)) folders.add(at);
    }
    return [...folders].map((folder) => join(folder, "package.json"));
  }

  /** @param {string} file */
  isImported(file) {
    return this.#imported.has(file);
  }

  /**
   * Gets hold of the exports of those of these files that `import` has loaded.
   * @param {import("./inspector.cjs").Script[]} scripts
   * @param {Set<string>} files
   */
  async fetch(scripts, files) {
    for (const { url, file, isModule } of scripts) {
      if (!isModule || !files.has(file) || !this.#urls.has(url) || this.modules.has(file)) continue;
      await import(AS_IT_IS + url).then(
        (exports) => add(this.modules, file, { exports }),
        () => {},
      );
    }
    for (const file of files) if (require.cache[file]) add(this.modules, file, require.cache[file]);
  }

  /**
   * These files, the project's modules that they lead to, and the libraries that any of those loads by itself.
   * Each comes after those that it loads.
   * @param {Iterable<string>} files
   */
  reachedFrom(files) {
    const [visited, order, wanted] = [new Set(), /** @type {string[]} */ ([]), new Set(files)];
    const visit = (/** @type {string} */ file) => {
      if (visited.size === visited.add(file).size) return;
      for (const next of this.#edges.get(file) ?? []) {
        if (!isInstalled(file) || !isInstalled(next)) wanted.add(next);
        visit(next);
      }
      order.push(file);
    };
    [...wanted].forEach(visit);
    return new Set(order.filter((file) => wanted.has(file)));
  }
}

module.exports = { Imports };
