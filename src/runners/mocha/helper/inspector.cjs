// What only V8's inspector shows: the scripts, a function's variables, private fields, and a proxy's target.
"use strict";

const { Session } = require("node:inspector");

const { fileOf } = require("../../javascript/helper/entries.cjs");

/**
 * @typedef {object} Script
 * @property {string} url
 * @property {string} file For Node's own scripts, their `node:` name.
 * @property {string} hash
 * @property {boolean} isModule
 * @property {string} [text] Unless it is Node's, or long.
 *
 * @typedef {object} Listed
 * @property {string} description
 * @property {Record<string, unknown>} object A copy of the variables.
 *
 * @typedef {object} Hidden
 * @property {Script} [script]
 * @property {Listed[]} scopes From the innermost on.
 * @property {unknown[]} values
 */

const SHOWN = /^\[\[(Target|Handler|TargetFunction|BoundThis|BoundArgs|PromiseState|PromiseResult|PrimitiveValue)\]\]$/;
const LONGEST_TEXT = 1 << 20;
const GROUP = "click";

class Inspector {
  #session = new Session();
  /** Both this code and the inspector have it, and pass values through it. */
  #box = { values: /** @type {any[]} */ ([]) };
  #boxId;
  /** @type {Map<string, Script | undefined>} */
  #scripts = new Map();

  constructor() {
    this.#session.connect();
    Reflect.set(globalThis, Symbol.for(GROUP), this.#box);
    this.#boxId = this.#post("Runtime.evaluate", { expression: `this[Symbol.for("${GROUP}")]` }).result.objectId;
    Reflect.deleteProperty(globalThis, Symbol.for(GROUP));
  }

  /**
   * @param {string} method
   * @param {object} [fields]
   * @returns {any}
   */
  #post(method, fields) {
    let [failure, answer] = /** @type {unknown[]} */ ([]);
    this.#session.post(method, fields, (error, result) => ([failure, answer] = [error, result]));
    if (failure) throw failure;
    return answer;
  }

  /** The debugger tells of them all as it starts. Left on, it would slow the tests and stop at `debugger`. */
  scripts() {
    /** @type {any[]} */
    const told = [];
    this.#session.on("Debugger.scriptParsed", ({ params }) => told.push(params));
    this.#post("Debugger.enable");
    for (const { scriptId, hash, isModule, length, embedderName: url = "" } of told) {
      if (this.#scripts.has(scriptId)) continue;
      const isWanted = url && !url.startsWith("node:") && length <= LONGEST_TEXT;
      const text = isWanted ? this.#post("Debugger.getScriptSource", { scriptId }).scriptSource : undefined;
      this.#scripts.set(scriptId, { url, file: fileOf(url), hash, isModule, text });
    }
    this.#post("Debugger.disable");
    this.#session.removeAllListeners();
    return [...this.#scripts.values()].filter((script) => script !== undefined);
  }

  /** @param {string} id */
  #script(id) {
    if (!this.#scripts.has(id)) this.scripts();
    if (!this.#scripts.has(id)) this.#scripts.set(id, undefined);
    return this.#scripts.get(id);
  }

  /**
   * A call costs much more than each object in it.
   * @param {object[]} objects
   * @returns {Hidden[]}
   */
  read(objects) {
    if (objects.length === 0) return [];
    const call = (/** @type {string} */ functionDeclaration, /** @type {any[]} */ passed = []) =>
      this.#post("Runtime.callFunctionOn", {
        objectId: this.#boxId,
        functionDeclaration,
        arguments: passed.map(({ objectId, value, unserializableValue }) => ({ objectId, value, unserializableValue })),
        objectGroup: GROUP,
      }).result;
    const properties = (/** @type {any} */ { objectId }) =>
      this.#post("Runtime.getProperties", { objectId, ownProperties: true });
    this.#box.values = objects;
    /** @type {any[]} */
    const remote = properties(call("function () { return this.values; }")).result.slice(0, objects.length);
    const found = remote.map(({ value }) => {
      /** @type {Record<string, any[]>} */
      const { internalProperties = [], privateProperties = [] } = properties(value);
      const named = (/** @type {string} */ name) => internalProperties.find((it) => it.name === name);
      const shown = internalProperties.filter((it) => SHOWN.test(it.name));
      const parts = [named("[[Scopes]]"), ...shown, ...privateProperties].map((part) => part?.value ?? {});
      return { scriptId: named("[[FunctionLocation]]")?.value.value.scriptId, parts };
    });
    call(
      "function (...values) { this.values = values; }",
      found.flatMap(({ parts }) => parts),
    );
    this.#post("Runtime.releaseObjectGroup", { objectGroup: GROUP });
    const passed = this.#box.values.splice(0);
    return found.map(({ scriptId, parts }) => {
      const [listed = [], ...values] = passed.splice(0, parts.length);
      const scopes = Array.from(listed).filter(({ description }) => !["Global", "Script"].includes(description));
      return { script: scriptId && this.#script(scriptId), scopes, values };
    });
  }
}

module.exports = { Inspector };
