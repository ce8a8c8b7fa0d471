// Takes Mocha's files in its order, and lets a recorded result stand in for a file's tests where that is safe.
//
// Every file has loaded for real. One is passed over only if it once found the memory as it is now, and left it
// so. Each later file therefore finds what it would find without Click.
"use strict";

const path = require("node:path");

const { REDONE, START, mark } = require("../../javascript/helper/engine.cjs");
const { Suite, meaningfulArguments, packed, unpacked } = require("../../javascript/helper/suite.cjs");
const { hash } = require("../../javascript/helper/units.cjs");
const { Allowance } = require("./allowance.cjs");

/**
 * @typedef {object} File
 * @property {string} file As Mocha has it.
 * @property {any[]} tests Those that Mocha has picked.
 * @property {boolean} [isScattered] Other files' tests run between its own.
 *
 * @typedef {object} Turn
 * @property {number} position
 * @property {number} began
 * @property {string} outline
 * @property {any[]} ended
 * @property {boolean} isHeld
 * @property {boolean} isWatched
 * @property {string} [message] Of its first failure.
 */

const SWITCHES = "--recursive -b --bail -c --color --colors -C --diff --inline-diffs --full-trace -S --sort";
const VALUED = "-R --reporter -O --reporter-option --reporter-options --ignore --exclude --extension --spec -s --slow";
/** What can still call a test's code, or fail, when that test is over. */
const UNDER_WAY = /^(Timeout|ProcessWrap|ConnectWrap|FSReq\w*|GetAddrInfoReqWrap)$/;
const SERVER = "TCPServerWrap";
const TOO_QUICK = "running it takes less time than watching its memory";

const { getActiveResourcesInfo, uptime } = process;
const isBusy = () => getActiveResourcesInfo().some((kind) => UNDER_WAY.test(kind));
const countServers = () => getActiveResourcesInfo().filter((kind) => kind === SERVER).length;

/**
 * @param {any} suite
 * @returns {any[]} In the order in which they run.
 */
function testsOf(suite) {
  return [...suite.tests, ...suite.suites.flatMap(testsOf)];
}

class Turns {
  /** @type {File[]} */
  #files = [];
  /** @type {Map<any, number>} Of each test and suite directly below the root, its file's position. */
  #positions = new Map();
  /** @type {Turn | undefined} */
  #turn;
  #servers = 0;
  /** @type {string | undefined} Why no file that ran may be reused. */
  #never;
  #hasFailure = false;
  #isChosen = false;
  #allowance = new Allowance();
  #suite;
  #loading;

  /**
   * @param {import("./main.cjs").Loading} loading
   * @param {any} runner
   */
  constructor(loading, runner) {
    this.#loading = loading;
    const isPicked = (/** @type {any} */ test) => runner._grep.test(test.fullTitle()) !== Boolean(runner._invert);
    for (const part of [...runner.suite.tests, ...runner.suite.suites]) {
      const tests = (part.tests ? testsOf(part) : [part]).filter(isPicked);
      if (tests.length === 0) continue;
      const { file } = tests[0];
      if (!loading.files.has(file) || tests.some((test) => test.file !== file)) throw new Error("a test has no file");
      let position = this.#files.findIndex((its) => its.file === file);
      if (position < 0) position = this.#files.push({ file, tests: [] }) - 1;
      else if (position !== [...this.#positions.values()].at(-1)) this.#files[position].isScattered = true;
      this.#files[position].tests.push(...tests);
      this.#positions.set(part, position);
    }
    const tests = this.#files.map(({ file, isScattered }) => ({
      id: path.relative(loading.folder, file),
      file,
      facts: [],
      always: isScattered ? "it has tests both inside and outside `describe`" : undefined,
    }));
    this.#suite = new Suite({ ...loading.orders, followsFunctions: false }, tests);
    const setting = meaningfulArguments(SWITCHES, VALUED, loading.filters);
    this.#suite.recall("mocha", [...setting, ...(loading.coverage ? ["--coverage"] : [])]);

    for (const event of ["suite", "test", "pending"])
      runner.prependListener(event, (/** @type {any} */ part) => this.#guard(() => this.#reach(part)));
    runner.on("test end", (/** @type {any} */ test) => this.#turn?.ended.push(test));
    runner.on("fail", (/** @type {any} */ test, /** @type {any} */ error) => this.#fail(test, error));
  }

  /** Whether the present file's tests and hooks are not to run. */
  get isHeld() {
    return Boolean(this.#turn?.isHeld);
  }

  /**
   * @param {any} test Or a hook.
   * @param {any} error
   */
  #fail(test, error) {
    this.#hasFailure = true;
    const turn = this.#turn;
    if (turn) turn.message ??= String(error?.message).slice(0, 2000);
    const isOwn = turn && !turn.isHeld && (test.type === "hook" || test.file === this.#files[turn.position].file);
    if (error?.uncaught || !isOwn) this.#never = "the run had an error outside its tests";
  }

  /**
   * Click's trouble must not fail a test.
   * @param {() => void} work
   */
  #guard(work) {
    try {
      work();
    } catch {
      this.#never = "Click lost track of the run";
      this.#suite.held.clear();
    }
  }

  /** After the root's `before`, which may have changed files. */
  #choose() {
    this.#isChosen = true;
    try {
      this.#suite.choose({ environment: this.#loading.environment });
    } catch {
      return;
    }
    this.#suite.recordAtExit((status) => {
      const never = this.#never ?? (status && !this.#hasFailure ? "a file went on after its tests" : undefined);
      return [{ sources: [], files: this.#loading.memory.manifests(), scratch: [] }, never];
    });
  }

  /** @param {any} part */
  #reach(part) {
    const position = this.#positions.get(part);
    if (position === undefined || position === this.#turn?.position) return;
    this.#end();
    if (!this.#isChosen) this.#choose();
    const { file, tests } = this.#files[position];
    const { memory, coverage, files } = this.#loading;
    const { segment, real, surroundings } = /** @type {import("./main.cjs").Loaded} */ (files.get(file));
    const described = tests.map((test) => [test.fullTitle(), test.isPending(), test.timeout(), test.retries()]);
    const outline = hash(JSON.stringify([surroundings, described]));
    const isWatched = !this.#allowance.isSpent;
    if (isWatched) this.#allowance.charge(() => memory.begin(real));
    coverage?.begin();
    this.#servers = countServers();
    const isHeld = this.#holds(position, outline, isWatched);
    this.#turn = { position, began: uptime(), outline, ended: [], isHeld, isWatched };
    if (!isHeld) mark("work", segment);
  }

  /**
   * @param {number} position
   * @param {string} outline
   * @param {boolean} isWatched
   */
  #holds(position, outline, isWatched) {
    if (!this.#suite.held.has(position)) return false;
    const { memory, coverage } = this.#loading;
    const [then, { tests }] = [unpacked(this.#suite.held.get(position)), this.#files[position]];
    const obstacle = () => {
      if (!isWatched) return TOO_QUICK;
      if (then.outline !== outline) return "it has loaded other tests, or with other variables";
      if (isBusy()) return "an earlier file has left something under way";
      const difference = memory.difference(then.digests);
      if (difference) return `it does not find ${difference} as it did`;
      return !coverage || coverage.add(then.counts) ? undefined : "its coverage no longer fits";
    };
    const why = obstacle();
    if (why) return (this.#suite.demand(position, why), false);
    this.#allowance.earn(then.milliseconds);
    for (const at of then.skipped) tests[at].pending = true;
    this.#suite.handed(position, tests.length);
    return true;
  }

  /** Ends the present file's turn. */
  #end() {
    const turn = this.#turn;
    this.#turn = undefined;
    if (!turn || turn.isHeld) return;
    const milliseconds = (uptime() - turn.began) * 1000;
    mark("work", REDONE);
    const { memory, coverage, files } = this.#loading;
    const { file, tests } = this.#files[turn.position];
    const { unseen, changed, digests, files: modules, segments } = this.#allowance.charge(() => memory.end());
    this.#allowance.earn(milliseconds);
    const counts = coverage?.end();
    const ended = new Set(turn.ended.map((test) => test.retriedTest?.() ?? test));
    const never = [
      !turn.isWatched && TOO_QUICK,
      unseen && `Click cannot look into ${unseen}`,
      changed && `it leaves ${changed} changed`,
      (isBusy() || countServers() !== this.#servers) && "it leaves a timer, a program or a server running",
      (ended.size !== tests.length || tests.some((test) => !ended.has(test))) &&
        "not just the tests that it loaded ran",
      coverage && (!counts || segments.length > 0) && "its coverage is of another program, or of a module loaded late",
    ].find(Boolean);
    const skipped = tests.flatMap((test, at) => (test.isPending() ? [at] : []));
    const before = this.#suite.results.get(turn.position);
    this.#suite.results.set(turn.position, {
      hasPassed: turn.message === undefined && before?.hasPassed !== false,
      milliseconds: milliseconds + (before?.milliseconds ?? 0),
      size: tests.length,
      message: turn.message ?? before?.message,
      report: packed({ outline: turn.outline, digests, skipped, counts, milliseconds }),
      never: never || undefined,
      segment: files.get(file)?.segment,
      moreSegments: segments,
      files: modules,
    });
    this.#suite.reachAfter(turn.position);
  }

  /** The root's `after` is to come. */
  endAll() {
    this.#guard(() => this.#end());
    mark("copy", START);
  }
}

module.exports = { Turns };
