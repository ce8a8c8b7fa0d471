// What each test file depends on, in the tables of Click's record. `lang/script` says what a member is.
"use strict";

const { createHash } = require("node:crypto");

/**
 * @typedef {object} Compiled A module as the runner runs it.
 * @property {string} name What the runner can compile it again by.
 * @property {string} variant The project and the mode. It has no space.
 * @property {string} text
 * @property {string} [file]
 *
 * @typedef {object} Use
 * @property {Compiled} module
 * @property {boolean} isExact Any change to its text or its file counts.
 * @property {boolean} [isHandedOut] Code that is not followed has its exports.
 * @property {number[]} [ends] Where the functions end that were entered. Without it, all were.
 *
 * @typedef {object} Description
 * @property {Record<string, string>} definitions
 * @property {Record<string, string[]>} spells
 * @property {[number, number, string][]} spans
 */

const ALL_EXPORTS = "(exports)";
const LINES = "(lines)";
const FACT = /^(the functions of )?(.*), compiled for (\S+)$/s;

/** @param {string | NodeJS.ArrayBufferView} text */
function hash(text) {
  return createHash("sha256").update(text).digest("base64");
}

/**
 * A fact both pins a module and tells the next run to compile it. One that counts by its members only has
 * to compile.
 * @param {Compiled} module
 * @param {boolean} isExact
 * @returns {[string, string]}
 */
function factOf({ name, variant, text }, isExact) {
  return [`${isExact ? "" : "the functions of "}${name}, compiled for ${variant}`, isExact ? hash(text) : ""];
}

/** @param {string} fact */
function moduleNamedBy(fact) {
  const [, byMembers, name, variant] = FACT.exec(fact) ?? [];
  return variant === undefined ? undefined : { name, variant, isExact: !byMembers };
}

/**
 * The member without a name tells one way of compiling a file from another.
 * @param {Compiled} module
 * @param {Description} description
 */
function membersOf(module, description) {
  return { ...description.definitions, "": `${module.name} ${module.variant}` };
}

/** @param {string} member */
function isMeantEverywhere(member) {
  return member.startsWith("export ") || member.startsWith("(");
}

/** @template T */
class Table {
  /** @type {Map<unknown, number>} */
  #numbers = new Map();
  /** @type {T[]} */
  entries = [];

  /**
   * @param {unknown} key
   * @param {() => T} make
   */
  number(key, make = () => /** @type {T} */ (key)) {
    let number = this.#numbers.get(key);
    if (number === undefined) this.#numbers.set(key, (number = this.entries.push(make()) - 1));
    return number;
  }
}

/** A described module, with what many test files ask of it worked out once. */
class Parts {
  /** @type {Map<number, string | undefined>} */
  #byEnd = new Map();

  /** @param {Description} description */
  constructor(description) {
    this.description = description;
    this.spells = new Map(Object.keys(description.definitions).map((name) => [name, /** @type {string[]} */ ([])]));
    for (const [name, spelled] of Object.entries(description.spells)) this.spells.set(name, spelled);
    this.shared = [...this.spells.keys()].filter(isMeantEverywhere);
  }

  /**
   * The innermost function around a last character. It spells those around it.
   * @param {number} end
   */
  functionAt(end) {
    if (!this.#byEnd.has(end)) {
      let found;
      for (const span of this.description.spans) {
        if (span[0] < end && end <= span[1] && (!found || span[0] >= found[0])) found = span;
      }
      this.#byEnd.set(end, found?.[2]);
    }
    return this.#byEnd.get(end);
  }
}

class Units {
  /** @type {Table<string>} */
  sources = new Table();
  /** @type {Table<string>} */
  files = new Table();
  /** @type {Table<[string, string]>} */
  facts = new Table();
  /** @type {Table<[number, object]>} */
  scopes = new Table();
  /** @type {Table<string>} */
  mentions = new Table();
  #parts;

  /** @param {Map<Compiled, Description>} descriptions Of each module that a test file has used by its members. */
  constructor(descriptions) {
    this.#parts = new Map([...descriptions].map(([module, description]) => [module, new Parts(description)]));
  }

  /**
   * The members that the code which ran can reach: those of single modules, and those meant in all.
   * @param {Use[]} uses
   */
  #reach(uses) {
    const own = uses.map(() => /** @type {Set<string>} */ (new Set()));
    const everywhere = /** @type {Set<string>} */ (new Set());
    const parts = uses.map(({ module }) => /** @type {Parts} */ (this.#parts.get(module)));
    /** @type {Map<string, number[]>} */
    const holders = new Map();
    parts.forEach(({ shared }, at) => {
      for (const name of shared) holders.get(name)?.push(at) ?? holders.set(name, [at]);
    });
    /** @type {[number, string][]} */
    const waiting = [];
    /** @type {(at: number, name: string | undefined) => void} */
    const reach = (at, name) => {
      if (name === undefined || own[at].has(name) || everywhere.has(name)) return;
      if (isMeantEverywhere(name)) {
        everywhere.add(name);
        for (const holder of holders.get(name) ?? []) waiting.push([holder, name]);
      } else if (parts[at].spells.has(name)) {
        own[at].add(name);
        waiting.push([at, name]);
      }
    };
    uses.forEach(({ ends, isHandedOut }, at) => {
      reach(at, "*");
      if (isHandedOut) reach(at, ALL_EXPORTS);
      if (ends) for (const end of ends) reach(at, parts[at].functionAt(end));
      else for (const span of parts[at].description.spans) reach(at, span[2]);
    });
    for (let next; (next = waiting.pop()); ) {
      for (const name of parts[next[0]].spells.get(next[1]) ?? []) reach(next[0], name);
    }
    return { own, everywhere };
  }

  /**
   * @param {Use[]} uses
   * @param {[string, string][]} facts
   * @param {string[]} files
   */
  unitOf(uses, facts, files) {
    const { own, everywhere } = this.#reach(uses.every((use) => use.isExact) ? [] : uses);
    const unit = {
      facts: facts.map((fact) => this.facts.number(fact[0], () => fact)),
      files: files.map((file) => this.files.number(file)),
      scopes: /** @type {number[]} */ ([]),
      mentions: [...everywhere].map((name) => this.mentions.number(name)),
    };
    uses.forEach(({ module, isExact }, at) => {
      const { file } = module;
      if (isExact || !file || everywhere.has(LINES)) {
        unit.facts.push(this.facts.number(factOf({ ...module, text: "" }, true)[0], () => factOf(module, true)));
        if (file) unit.files.push(this.files.number(file));
        return;
      }
      const fact = factOf(module, false);
      const source = this.sources.number(file);
      const { description } = /** @type {Parts} */ (this.#parts.get(module));
      unit.facts.push(this.facts.number(fact[0], () => fact));
      unit.scopes.push(this.scopes.number(module, () => [source, membersOf(module, description)]));
      for (const name of own[at]) if (name !== "*") unit.mentions.push(this.mentions.number(`${name}@${source}`));
    });
    return unit;
  }
}

module.exports = { Units, factOf, hash, membersOf, moduleNamedBy };
