// Changing Jest's packages as they load.
"use strict";

const Module = require("node:module");

/**
 * Has `change` called once on the exports of each copy of these packages.
 * @param {Record<string, (exports: any) => void>} changes
 */
function onLoad(changes) {
  const loader = /** @type {any} */ (Module);
  const load = loader._load;
  const changed = new WeakSet();
  loader._load = function (/** @type {string} */ request, /** @type {any[]} */ ...rest) {
    const exports = load.call(this, request, ...rest);
    const name = /(?:^|[\\/])(jest-[a-z]+)(?:[\\/]build[\\/]index\.js)?$/.exec(request)?.[1];
    if (name && Object.hasOwn(changes, name) && exports?.default && !changed.has(exports)) {
      changed.add(exports);
      changes[name](exports);
    }
    return exports;
  };
}

module.exports = { onLoad };
