// The objects whose state not even the inspector shows, such as a database, a key or a generator.
"use strict";

const { types } = require("node:util");
const { isContext } = require("node:vm");

/** A walk reads these by itself. The last is the base of Node's handles, whose other end the observer sees. */
const PLAIN = /^(\w*Function|Array|(Weak)?(Map|Set)|Date|RegExp|\w*Error|Promise|Boolean|Number|String|AsyncWrap)$/;
const OPAQUE = [types.isExternal, types.isGeneratorObject, types.isMapIterator, types.isSetIterator, isContext];

const { getOwnPropertyDescriptor, getPrototypeOf } = Reflect;
const { toString } = Function.prototype;

/** @type {WeakMap<object, string | undefined>} */
const bases = new WeakMap();

/**
 * The name of the native class that a prototype comes from, other than `Object`.
 * @param {object | null} prototype
 * @returns {string | undefined}
 */
function nativeBaseOf(prototype) {
  if (!prototype || types.isProxy(prototype)) return undefined;
  if (!bases.has(prototype)) {
    const made = getOwnPropertyDescriptor(prototype, "constructor")?.value;
    const name = typeof made === "function" && /^function (\w*).*\[native code] }$/.exec(toString.call(made))?.[1];
    const own = typeof name === "string" && name !== "Object" ? name : undefined;
    bases.set(prototype, nativeBaseOf(getPrototypeOf(prototype)) ?? own);
  }
  return bases.get(prototype);
}

/** @param {object} value It is no proxy, and holds no bytes. */
function hasNativeState(value) {
  if (typeof value === "function" || getOwnPropertyDescriptor(value, "constructor")) return false;
  const base = nativeBaseOf(getPrototypeOf(value));
  return base === undefined ? OPAQUE.some((isOne) => isOne(value)) : !PLAIN.test(base);
}

module.exports = { hasNativeState };
