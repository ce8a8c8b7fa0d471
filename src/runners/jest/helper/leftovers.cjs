// What a test file can leave behind for the next in one process: Jest gives each the same built-in modules.
"use strict";

const { Builtins } = require("../../javascript/helper/builtins.cjs");

/** A sandbox has JavaScript's own globals anew, but these from Node.js. */
const SHARED = "AbortController Buffer TextDecoder TextEncoder URL URLSearchParams crypto performance".split(" ");

class Leftovers {
  #folder = process.cwd();
  #builtins = new Builtins();

  constructor() {
    for (const name of SHARED) this.#builtins.watch(name, Reflect.get(globalThis, name));
  }

  /** @param {string} name */
  watch(name) {
    // Jest gives each file copies of these.
    if (!/^(node:)?(process|module)$/.test(name)) this.#builtins.watch(name, require(name));
  }

  /** What has been left changed, if anything. */
  find() {
    return process.cwd() === this.#folder ? this.#builtins.changes()[0]?.[0] : "the working folder";
  }
}

module.exports = { Leftovers };
