// Telling the observer which listings are a runner's search for files.
//
// A marker speaks for one thread, and Node.js lists folders on a pool of them. So the calls of a
// search, and no others, are made on the main thread between two markers.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const path = require("node:path");

/**
 * @typedef {Pick<fs.Dirent, "name" | "isFile" | "isDirectory" | "isSymbolicLink">} Entry
 * @typedef {(folder: string) => Entry[]} Lister
 * @typedef {{ list: Lister, isOver: boolean }} Search
 */

/** @type {AsyncLocalStorage<Search>} */
const searches = new AsyncLocalStorage();
let running = 0;

/** @param {string[]} fields */
function mark(...fields) {
  if (process.platform === "linux") fs.existsSync(["/dev/null/click", ...fields].join("\n"));
}

/**
 * @template T
 * @param {string[]} filter
 * @param {() => T} call
 */
function excused(filter, call) {
  mark("discover", ...filter);
  try {
    return call();
  } finally {
    mark("end");
  }
}

/**
 * A folder's entries, of which only these names, here or below, can matter to the runner.
 * @param {string} folder
 * @param {string[]} names Patterns, in which `*` stands for any text.
 * @param {string[]} pruned The folders that the runner never enters.
 */
function listFor(folder, names, pruned) {
  const filter = [...names.flatMap((name) => [`n${name}`, `b${name}`]), ...pruned.map((name) => `p${name}`)];
  const entries = excused(filter, () => fs.readdirSync(folder, { withFileTypes: true }));
  return entries.filter((entry) => entry.name !== ".click");
}

/**
 * Within a search, has `call` answer for one of the callback functions of `fs`.
 * @param {"readdir" | "stat" | "lstat"} name
 * @param {(search: Search, file: string, options: any) => unknown} call Returns nothing to decline.
 */
function divert(name, call) {
  /** @type {ProxyHandler<Function>} */
  const handler = {
    apply(original, self, args) {
      const search = searches.getStore();
      const callback = args.at(-1);
      if (!search || search.isOver || typeof args[0] !== "string" || typeof callback !== "function") {
        return Reflect.apply(original, self, args);
      }
      try {
        const result = call(search, args[0], args.length > 2 ? args[1] : undefined);
        return result ? process.nextTick(callback, null, result) : Reflect.apply(original, self, args);
      } catch (error) {
        return process.nextTick(callback, error);
      }
    },
  };
  Object.assign(fs, { [name]: new Proxy(fs[name], handler) });
}

/** To be called before the runner loads, since its libraries keep the functions that they find. */
function watchSearches() {
  divert("readdir", (search, folder, options) => options?.withFileTypes && search.list(path.resolve(folder)));
  divert("stat", (_, file, options) => excused([], () => fs.statSync(file, options)));
  divert("lstat", (_, file, options) => excused([], () => fs.lstatSync(file, options)));
  syncBuiltinESMExports();
}

/**
 * Runs the runner's own search, with `list` giving it each folder's entries.
 * @template T
 * @param {Lister} list
 * @param {() => Promise<T>} search
 */
async function searchWith(list, search) {
  const state = { list, isOver: false };
  running += 1;
  try {
    return await searches.run(state, search);
  } finally {
    state.isOver = true;
    // Following asynchronous calls would slow the tests down.
    if (--running === 0) searches.disable();
  }
}

module.exports = { listFor, searchWith, watchSearches };
