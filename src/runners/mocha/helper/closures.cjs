// The variables that functions have closed over. Reading them is slow, so each scope is found once, and is read
// again only if its script assigns to one of them.
"use strict";

/**
 * @typedef {import("./inspector.cjs").Script} Script
 *
 * @typedef {object} Scope
 * @property {Record<string, unknown>} variables
 * @property {boolean} isModules It exists once, for all the functions of a module.
 * @property {object} holder A function that has it.
 * @property {number} depth Its place among that one's scopes.
 * @property {number} readAt Infinity if it cannot change.
 *
 * @typedef {object} Closure
 * @property {string} file
 * @property {Scope[]} scopes
 * @property {unknown[]} values What is bound to it.
 */

/** A scope with so many variables is a bundled module's, and not one call's. */
const MODULE_SIZE = 16;
const NAME = /[\p{ID_Continue}$]+/gu;
/** These match too much, which only costs time. */
const ASSIGNMENTS = [
  /(?<![.\p{ID_Continue}$]|\b(?:var|let|const) )[\p{ID_Continue}$]+[\s)!]*(?:[-+*/%&|^<>?]{0,3}=(?![=>])|\+\+|--)/gu,
  /(?:\+\+|--|\bfor\s*(?:await\s*)?\()[\s(]*[\p{ID_Continue}$]+/gu,
  /(?:\(\s*\{|(?<![\w$\])]|\b(?:var|let|const) )\[)[^;()]{0,400}?[\]}]\s*(?:=(?![=>])|(?:of|in)\b)/g,
];

/** @type {WeakMap<Script, Set<string>>} */
const assigned = new WeakMap();

/**
 * @param {Script | undefined} script
 * @param {string[]} names
 */
function mayAssign(script, names) {
  const text = script?.text;
  if (!script || text === undefined || text.includes("eval(")) return true;
  if (!assigned.has(script)) {
    const targets = ASSIGNMENTS.flatMap((pattern) => text.match(pattern) ?? []);
    assigned.set(script, new Set(targets.join(" ").match(NAME)));
  }
  return names.some((name) => assigned.get(script)?.has(name));
}

/**
 * @param {Record<string, unknown>} one
 * @param {Record<string, unknown>} other
 */
function areAlike(one, other) {
  const names = Object.keys(one);
  return names.length === Object.keys(other).length && names.every((name) => Object.is(one[name], other[name]));
}

class Closures {
  /** @type {WeakMap<object, Closure>} */
  #closures = new WeakMap();
  /** @type {Map<Script | undefined, Scope[]>} */
  #ofModules = new Map();
  #now = 0;
  #inspector;

  /** @param {InstanceType<typeof import("./inspector.cjs").Inspector>} inspector */
  constructor(inspector) {
    this.#inspector = inspector;
  }

  /** To be called whenever other code has run. */
  expire() {
    this.#now += 1;
  }

  /**
   * @param {object[]} functions
   * @returns {Closure[]}
   */
  of(functions) {
    const unknown = [...new Set(functions)].filter((holder) => !this.#closures.has(holder));
    const found = this.#inspector.read(unknown);
    this.refresh(
      [...new Set(found.map(({ script }) => script))].flatMap((script) => this.#ofModules.get(script) ?? []),
    );
    found.forEach(({ script, scopes: listed, values }, at) => {
      const scopes = listed.map((_, depth) => this.#scopeOf(unknown[at], script, listed, depth));
      this.#closures.set(unknown[at], { file: script?.file ?? "", scopes, values: scopes.length > 0 ? [] : values });
    });
    return functions.map((holder) => /** @type {Closure} */ (this.#closures.get(holder)));
  }

  /**
   * Has their variables be the present ones.
   * @param {Scope[]} scopes
   */
  refresh(scopes) {
    const stale = [...new Set(scopes)].filter((scope) => scope.readAt < this.#now);
    this.#inspector.read(stale.map((scope) => scope.holder)).forEach((hidden, at) => {
      Object.assign(stale[at].variables, hidden.scopes[stale[at].depth].object);
      stale[at].readAt = this.#now;
    });
  }

  /**
   * The inspector gives a new copy for each function, so that a scope is known again only by its values.
   * @param {object} holder
   * @param {Script | undefined} script
   * @param {import("./inspector.cjs").Listed[]} listed
   * @param {number} depth
   */
  #scopeOf(holder, script, listed, depth) {
    const { description, object: variables } = listed[depth];
    const names = Object.keys(variables);
    const isOutermost = depth === listed.length - 1 && (description === "Module" || description === "Closure");
    const isModules = isOutermost || names.length >= MODULE_SIZE;
    const known = (isModules && this.#ofModules.get(script)) || [];
    const same = known.find((scope) => areAlike(scope.variables, variables));
    if (same) return same;
    const isConstant = script?.file.startsWith("node:") || !mayAssign(script, names);
    const scope = { variables, isModules, holder, depth, readAt: isConstant ? Infinity : this.#now };
    if (isModules) this.#ofModules.set(script, [...known, scope]);
    return scope;
  }
}

module.exports = { Closures };
