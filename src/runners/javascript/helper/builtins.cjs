// Node's built-in objects, which all test files of one process share, and what has been changed on them.
"use strict";

const { getOwnPropertyDescriptor, ownKeys } = Reflect;

/** These getters do no harm, and what is set through them shows nowhere else. */
const GETTERS = new Set(["Buffer", "crypto", "defaultMaxListeners", "globalAgent", "performance", "promises"]);
/** graceful-fs replaces the first two for good, and they do what they did. The others change by themselves. */
const HARMLESS = new Set(["close", "closeSync", "_events", "_eventsCount", "arguments", "caller"]);

/**
 * @param {unknown} value
 * @returns {value is object}
 */
function isObject(value) {
  return typeof value === "function" || (typeof value === "object" && value !== null);
}

/** @param {object} holder */
function membersOf(holder) {
  /** @type {Map<string, unknown>} */
  const members = new Map();
  for (const key of ownKeys(holder)) {
    const { value, get } = getOwnPropertyDescriptor(holder, key) ?? {};
    if (typeof key === "symbol") {
      // Libraries keep their one instance under such a key. That of `fetch` has sockets, which come and go.
      if (holder === globalThis) members.set(String(key), isObject(value) ? value.constructor?.name : value);
    } else if (!HARMLESS.has(key)) {
      members.set(key, get && GETTERS.has(key) ? get.call(holder) : (get ?? value));
    }
  }
  return members;
}

/**
 * Node.js has a getter stand in for many of its classes until they are first used.
 * @param {string} key
 * @param {any} was
 * @param {any} is
 */
function isLoadedLate(key, was, is) {
  return typeof was === "function" && typeof is === "function" && was.name === `get ${key}` && is.name === key;
}

class Builtins {
  /** @type {Map<object, [string, Map<string, unknown>]>} Each with its name, and its members as they first were. */
  #holders = new Map();

  /**
   * Watches an object's members, and those of the classes and the promises' functions that it has.
   * @param {string} name
   * @param {unknown} holder
   */
  watch(name, holder) {
    if (!isObject(holder) || this.#holders.has(holder)) return;
    const members = membersOf(holder);
    this.#holders.set(holder, [name, members]);
    for (const [key, value] of members) {
      const isClass = typeof value === "function" && /^[A-Z]/.test(key);
      if (isClass || key === "prototype" || key === "promises") this.watch(`${name}.${key}`, value);
    }
  }

  /** @param {object} value */
  nameOf(value) {
    return this.#holders.get(value)?.[0];
  }

  /** @returns {[string, unknown][]} The members that are not as they were, each with its present value. */
  changes() {
    /** @type {[string, unknown][]} */
    const changes = [];
    for (const [holder, [name, before]] of this.#holders) {
      const after = membersOf(holder);
      for (const [key, value] of after) {
        const was = before.get(key);
        if (!Object.is(value, was) && !isLoadedLate(key, was, value)) changes.push([`${name}.${key}`, value]);
      }
      for (const key of before.keys()) if (!after.has(key)) changes.push([`${name}.${key}`, undefined]);
    }
    return changes;
  }
}

module.exports = { Builtins, isObject };
