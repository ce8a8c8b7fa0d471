// nyc's counters, which instrumented code keeps in a global until the process ends.
"use strict";

const childProcess = require("node:child_process");
const { syncBuiltinESMExports } = require("node:module");

/** @typedef {Record<string, number[]>} Counts By file, the counters of its statements, functions and branches. */

/** The variable in which nyc gives each process a new id. */
const NYC_ID = "NYC_PROCESS_ID";

/** @returns {Record<string, any>} */
const coverage = () => Reflect.get(globalThis, "__coverage__") ?? {};

/** @param {any} value */
function isCounter(value) {
  const file = Reflect.getOwnPropertyDescriptor(value, "statementMap") && value.path;
  return value === coverage() || (typeof file === "string" && coverage()[file] === value);
}

/**
 * @param {any} file
 * @returns {Record<string, number>[]}
 */
function tablesOf({ s, f, b, bT = {} }) {
  return [s, f, ...Object.values(b), ...Object.values(bT)];
}

/** @returns {Counts} */
function count() {
  return Object.fromEntries(
    Object.entries(coverage()).map(([name, file]) => [name, tablesOf(file).flatMap(Object.values)]),
  );
}

class Coverage {
  /** @type {Counts} */
  #before = {};
  #hasStartedProgram = false;

  constructor() {
    /** @type {ProxyHandler<any>} */
    const noting = { apply: (...call) => ((this.#hasStartedProgram = true), Reflect.apply(...call)) };
    const { ChildProcess } = /** @type {any} */ (childProcess);
    ChildProcess.prototype.spawn = new Proxy(ChildProcess.prototype.spawn, noting);
    for (const name of ["execFileSync", "execSync", "spawnSync"]) {
      Reflect.set(childProcess, name, new Proxy(Reflect.get(childProcess, name), noting));
    }
    syncBuiltinESMExports();
  }

  begin() {
    this.#before = count();
    this.#hasStartedProgram = false;
  }

  /** @returns {Counts | undefined} What has been counted since, unless some of it was counted elsewhere. */
  end() {
    const after = Object.entries(count());
    if (this.#hasStartedProgram || after.some(([name, counts]) => this.#before[name]?.length !== counts.length)) {
      return undefined;
    }
    const added = after.map(([name, counts]) => [name, counts.map((number, at) => number - this.#before[name][at])]);
    return Object.fromEntries(added.filter(([, counts]) => /** @type {number[]} */ (counts).some(Boolean)));
  }

  /**
   * @param {Counts} counts
   * @returns {boolean} Whether they fit the present counters. If not, none is changed.
   */
  add(counts) {
    const entries = Object.entries(counts);
    if (entries.some(([name, own]) => this.#before[name]?.length !== own.length)) return false;
    for (const [name, own] of entries) {
      let at = 0;
      for (const table of tablesOf(coverage()[name])) for (const key of Object.keys(table)) table[key] += own[at++];
    }
    return true;
  }
}

module.exports = { Coverage, NYC_ID, isCounter };
