// What one test file can leave in memory for another, as a digest for each module.
//
// A digest covers all that the project's exports lead to, with the variables of its functions. A library is looked
// into for a few steps only. Where a walk comes to what another module exports, it names that one and stops.
"use strict";

const Module = require("node:module");
const { types } = require("node:util");

const { isObject } = require("../../javascript/helper/builtins.cjs");
const { isInstalled } = require("../../javascript/helper/installed.cjs");
const { hash } = require("../../javascript/helper/units.cjs");
const { hasNativeState } = require("./native.cjs");

/**
 * @typedef {object} Look
 * @property {string | undefined} digest None if there is too much to look at, or something that cannot be.
 * @property {Set<string>} others The modules whose objects it holds.
 *
 * @typedef {object} World
 * @property {InstanceType<typeof import("./inspector.cjs").Inspector>} inspector
 * @property {InstanceType<typeof import("./closures.cjs").Closures>} closures
 * @property {WeakMap<object, [string, string]>} owners Of each export, its module and its name there.
 * @property {(value: object) => string | undefined} nameOf For an object that is not looked into.
 * @property {(file: string) => boolean} isRunners
 */

/** How far a library is followed from its exports, and from the variables of one of its modules. */
const [FROM_EXPORTS, FROM_VARIABLES] = [3, 1];
/** Of a library's longer table, only the size counts. */
const LONGEST_TABLE = 700;
const MOST_TOKENS = 500_000;
const OF_EVERY_FUNCTION = new Set(["length", "name", "arguments", "caller"]);

const { getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
const { toString } = Function.prototype;
const { has: weakHas, get: weakGet } = WeakMap.prototype;

/** @type {WeakMap<object, { text: string, isNative: boolean, hasPrivate: boolean, hasStaticPrivate: boolean }>} */
const functions = new WeakMap();

/** @param {object} value */
function functionOf(value) {
  let known = functions.get(value);
  if (!known) {
    const text = toString.call(value);
    const hasPrivate = text.startsWith("class") && /#[\w$]/.test(text);
    const [isNative, hasStaticPrivate] = [text.endsWith("[native code] }"), hasPrivate && /\bstatic\s+#/.test(text)];
    functions.set(value, (known = { text: hash(text), isNative, hasPrivate, hasStaticPrivate }));
  }
  return known;
}

/** @param {object} value */
function hasPrivateFields(value) {
  for (let above = getPrototypeOf(value); above && !types.isProxy(above); above = getPrototypeOf(above)) {
    const made = getOwnPropertyDescriptor(above, "constructor")?.value;
    if (typeof made === "function" && functionOf(made).hasPrivate) return true;
  }
  return false;
}

/**
 * Whether only the inspector shows all that is in it, apart from variables.
 * @param {object} value
 */
function hidesValues(value) {
  if (types.isProxy(value) || types.isPromise(value) || types.isBoxedPrimitive(value)) return true;
  return typeof value === "function" ? functionOf(value).hasStaticPrivate : hasPrivateFields(value);
}

/** @param {object} value */
function isClosure(value) {
  if (typeof value !== "function" || types.isProxy(value)) return false;
  return !functionOf(value).isNative || String(getOwnPropertyDescriptor(value, "name")?.value).startsWith("bound ");
}

class Walk {
  /** @type {unknown[]} */
  #tokens = [];
  /** @type {Map<object, { number: number, steps: number }>} */
  #seen = new Map();
  /** @type {[object, number][]} */
  #waiting = [];
  /** @type {[object, number][]} These cannot be listed, so they are asked for each object that is seen. */
  #weak = [];
  /** @type {Set<string>} */
  #others = new Set();
  #isBlind = false;
  #world;
  #module;

  /**
   * @param {World} world
   * @param {string} module
   */
  constructor(world, module) {
    this.#world = world;
    this.#module = module;
  }

  /**
   * @param {unknown} value
   * @param {number} steps How many more it is followed for.
   */
  #add(value, steps) {
    if (!isObject(value)) return void this.#tokens.push(typeof value, String(value));
    const owner = this.#world.owners.get(value);
    if (owner && owner[0] !== this.#module) {
      if (steps === Infinity) this.#others.add(owner[0]);
      return void this.#tokens.push(steps === Infinity ? owner[1] : "object");
    }
    const seen = this.#seen.get(value) ?? { number: this.#seen.size, steps: -1 };
    this.#seen.set(value, seen);
    this.#tokens.push(seen.number);
    if (seen.steps < steps) this.#waiting.push([value, (seen.steps = steps)]);
  }

  /**
   * @param {any} value
   * @param {number} steps
   */
  #open(value, steps) {
    const isFunction = typeof value === "function";
    this.#tokens.push(isFunction ? functionOf(value).text : "{");
    if (steps === 0 || types.isProxy(value)) return;
    const add = (/** @type {unknown} */ inner) => this.#add(inner, steps - 1);
    if (types.isArrayBufferView(value) || types.isAnyArrayBuffer(value)) {
      return void this.#tokens.push(hash(types.isArrayBufferView(value) ? value : new Uint8Array(value)));
    }
    this.#isBlind ||= steps === Infinity && hasNativeState(value);
    if (types.isMap(value)) Map.prototype.forEach.call(value, (inner, key) => [key, inner].forEach(add));
    else if (types.isSet(value)) Set.prototype.forEach.call(value, add);
    else if (types.isDate(value)) add(Date.prototype.getTime.call(value));
    else if (types.isRegExp(value)) add(RegExp.prototype.toString.call(value));
    else if (types.isWeakMap(value) || types.isWeakSet(value)) this.#weak.push([value, steps - 1]);
    add(getPrototypeOf(value));
    const keys = ownKeys(value);
    if (steps !== Infinity && keys.length > LONGEST_TABLE) return void this.#tokens.push(keys.length);
    for (const key of keys) {
      if (isFunction && OF_EVERY_FUNCTION.has(/** @type {string} */ (key))) continue;
      const { value: inner, get, set } = getOwnPropertyDescriptor(value, key) ?? {};
      this.#tokens.push(String(key));
      add(get ?? set ?? inner);
    }
  }

  /** @param {[object, number][]} round */
  #openHidden(round) {
    const { inspector, closures, isRunners } = this.#world;
    const hiding = round.filter(([value]) => hidesValues(value));
    inspector.read(hiding.map(([value]) => value)).forEach(({ values }, at) => {
      for (const value of values) this.#add(value, hiding[at][1] - 1);
    });
    const holders = round.filter(([value]) => isClosure(value));
    const all = closures
      .of(holders.map(([value]) => value))
      .map((closure, at) => ({ ...closure, steps: holders[at][1] }));
    const wanted = all.filter(({ file }) => !file.startsWith("node:") && !isRunners(file));
    // A library's own functions were made once, as it loaded.
    closures.refresh(wanted.flatMap(({ scopes, steps }) => scopes.filter((it) => it.isModules || steps === Infinity)));
    for (const { file, scopes, values, steps } of wanted) {
      for (const value of values) this.#add(value, steps - 1);
      for (const { variables, isModules } of scopes) {
        // The copy itself is no step.
        this.#add(variables, isModules && isInstalled(file) ? Math.min(steps, FROM_VARIABLES + 1) : steps);
      }
    }
  }

  #askWeak() {
    for (const [weak, steps] of this.#weak.splice(0)) {
      const has = types.isWeakMap(weak) ? weakHas : WeakSet.prototype.has;
      for (const [key, { number }] of [...this.#seen]) {
        if (!has.call(weak, key)) continue;
        this.#tokens.push(number);
        if (has === weakHas) this.#add(weakGet.call(weak, key), steps);
      }
    }
  }

  /**
   * @param {unknown[]} values
   * @returns {Look}
   */
  from(values) {
    for (const value of values) this.#add(value, isInstalled(this.#module) ? FROM_EXPORTS : Infinity);
    while (this.#waiting.length > 0) {
      if (this.#tokens.length > MOST_TOKENS) return { digest: undefined, others: this.#others };
      const round = this.#waiting.splice(0).filter(([value]) => {
        const name = types.isProxy(value) ? undefined : this.#world.nameOf(value);
        return name === undefined || !this.#tokens.push(name);
      });
      for (const [value, steps] of round) this.#open(value, steps);
      if (this.#isBlind) return { digest: undefined, others: this.#others };
      this.#openHidden(round.filter(([, steps]) => steps > FROM_VARIABLES));
      if (this.#waiting.length === 0) this.#askWeak();
    }
    return { digest: hash(JSON.stringify(this.#tokens).replaceAll(FOLDER, ".")), others: this.#others };
  }
}

const FOLDER = JSON.stringify(process.cwd()).slice(1, -1);

class State {
  /** @type {Map<string, object[]>} By module, the exports that no other had before it. */
  #owned = new Map();
  /** @type {World} */
  #world;

  /** @param {Omit<World, "owners">} world */
  constructor(world) {
    const nameOf = (/** @type {any} */ value) =>
      value instanceof Module || value === require.cache ? "a module" : world.nameOf(value);
    this.#world = { ...world, nameOf, owners: new WeakMap() };
  }

  /**
   * @param {string} module
   * @param {unknown} exports
   */
  adopt(module, exports) {
    const owned = this.#owned.get(module) ?? [];
    this.#owned.set(module, owned);
    const own = (/** @type {unknown} */ value, /** @type {string} */ name) => {
      if (!isObject(value) || this.#world.owners.has(value) || types.isProxy(value)) return false;
      if (this.#world.nameOf(value) !== undefined) return false;
      // Modules that have nothing to do with each other can export objects with the same methods mixed in.
      const isBorrowed = name && !isInstalled(module) && isClosure(value);
      if (isBorrowed && this.#world.closures.of([value])[0].file !== module) return false;
      this.#world.owners.set(value, [module, `${module} ${name}`]);
      return owned.push(value) > 0;
    };
    if (!own(exports, "") || Array.isArray(exports) || types.isArrayBufferView(exports)) return;
    const holder = /** @type {object} */ (exports);
    try {
      for (const key of ownKeys(holder)) own(getOwnPropertyDescriptor(holder, key)?.value, String(key));
    } catch {
      // A module that is still loading has names that cannot be read yet.
    }
  }

  /**
   * @param {string} module
   * @param {() => unknown[]} values
   * @returns {Look}
   */
  look(module, values) {
    try {
      return new Walk(this.#world, module).from([...values(), ...(this.#owned.get(module) ?? [])]);
    } catch {
      return { digest: undefined, others: new Set() };
    }
  }
}

module.exports = { State };
