// What a test file can leave behind for the next in one process: Jest gives each the same built-in modules.
"use strict";

/** graceful-fs replaces these for good, and they do what they did. */
const HARMLESS = new Set(["close", "closeSync"]);

/** @param {object} exports */
function valuesOf(exports) {
  const descriptors = Object.entries(Object.getOwnPropertyDescriptors(exports));
  return new Map(
    descriptors.filter(([name]) => !HARMLESS.has(name)).map(([name, { value, get }]) => [name, get ?? value]),
  );
}

class Leftovers {
  #folder = process.cwd();
  /** @type {Map<string, Map<string, unknown>>} */
  #modules = new Map();

  /** @param {string} name */
  watch(name) {
    // Jest gives each file copies of these.
    if (this.#modules.has(name) || /^(node:)?(process|module)$/.test(name)) return;
    this.#modules.set(name, valuesOf(require(name)));
  }

  /** What has been left changed, if anything. */
  find() {
    if (process.cwd() !== this.#folder) return "the working folder";
    for (const [name, before] of this.#modules) {
      const after = valuesOf(require(name));
      const changed = [...after.keys(), ...before.keys()].find((key) => !Object.is(after.get(key), before.get(key)));
      if (changed) return `${name}.${changed}`;
    }
    return undefined;
  }
}

module.exports = { Leftovers };
