// What a worker tells Vitest of a test file, noted so that it can be told again.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const { packed, unpacked } = require("../../javascript/helper/suite.cjs");

/**
 * @typedef {object} Report
 * @property {string[]} events Each a method's name and its arguments, as JSON.
 * @property {string} [never] Why it cannot be told again.
 */

/** Each carries files or measurements that belong to one run. */
const UNREPEATABLE = ["annotate", "recordArtifact", "recordBenchmark"];

/**
 * Leaves out a task's links to those above it, and refuses what JSON would change.
 * @this {any}
 * @param {string} key
 * @param {unknown} value
 */
function plain(key, value) {
  if ((key === "file" || key === "suite") && (this.type === "test" || this.type === "suite")) return undefined;
  const own = this[key];
  const prototype = typeof own === "object" && own !== null ? Object.getPrototypeOf(own) : null;
  if (prototype !== null && prototype !== Object.prototype && !Array.isArray(own)) throw new TypeError(key);
  return value;
}

/**
 * @param {any} task
 * @param {any} file
 * @param {any} [suite]
 */
function link(task, file, suite) {
  Object.assign(task, { file }, suite && suite !== file ? { suite } : {});
  for (const inner of task.tasks ?? []) link(inner, file, task);
  return task;
}

class Reports {
  /** @type {Map<string, Report>} By the id of the file's task. */
  #reports = new Map();
  #isTelling = false;
  #vitest;

  /** @param {any} vitest */
  constructor(vitest) {
    this.#vitest = vitest;
    const run = vitest._testRun;
    const fileOf = (/** @type {string} */ id) => vitest.state.idMap.get(id)?.file;
    const filesAt = (/** @type {string} */ file) => vitest.state.filesMap.get(file) ?? [];
    this.#listen(run, "enqueued", (_, file) => this.#note(file, "enqueued", file));
    this.#listen(run, "collected", (_, files) => {
      for (const file of files) this.#note(file, "collected", file);
    });
    this.#listen(run, "updated", (packs, events) => {
      for (const file of new Set([...packs, ...events].map(([id]) => fileOf(id)))) {
        const isOwn = (/** @type {[string]} */ [id]) => fileOf(id) === file;
        this.#note(file, "updated", packs.filter(isOwn), events.filter(isOwn));
      }
    });
    this.#listen(run, "log", (log) => this.#note(fileOf(log.taskId), "log", log));
    for (const name of UNREPEATABLE) {
      this.#listen(run, name, (id) => this.#bar(fileOf(id), "a test has attachments or measurements"));
    }
    // A snapshot's summary does not name its project. Of those that run the file, it is the one that has none yet.
    this.#listen(vitest.snapshot, "add", (summary) => {
      const lacks = (/** @type {any} */ file) => this.of(file)?.events.every((it) => !it.startsWith('["snapshot"'));
      const waiting = filesAt(summary.filepath).filter(lacks);
      const isEmpty = ["added", "matched", "unchecked", "unmatched", "updated"].every((count) => !summary[count]);
      if (waiting.length > 1 && !isEmpty) {
        for (const file of waiting) this.#bar(file, "two projects ran it at once, with snapshots");
      }
      this.#note(waiting[0], "snapshot", summary);
    });
    this.#listen(vitest.coverageProvider, "onAfterSuiteRun", (meta) => {
      const isOwn = (/** @type {any} */ file) =>
        (file.projectName ?? "") === (meta.projectName ?? "") && meta.testFiles?.includes(file.name);
      // Since Vitest 5, a worker writes its coverage to a file.
      const text = typeof meta.coverage === "string" ? fs.readFileSync(meta.coverage, "utf8") : undefined;
      this.#note(vitest.state.getFiles().find(isOwn), "coverage", packed({ meta, text }));
    });
  }

  /**
   * @param {any} owner
   * @param {string} name
   * @param {(...args: any[]) => void} listener
   */
  #listen(owner, name, listener) {
    const method = owner?.[name];
    if (!method) return;
    owner[name] = (/** @type {any[]} */ ...args) => {
      try {
        if (!this.#isTelling) listener(...args);
      } catch {
        this.hasGaps = true;
      }
      return method.apply(owner, args);
    };
  }

  /**
   * @param {any} file
   * @param {unknown[]} event
   */
  #note(file, ...event) {
    if (!file) return;
    if (!this.of(file)) this.#reports.set(file.id, { events: [] });
    try {
      this.of(file)?.events.push(JSON.stringify(event, plain));
    } catch {
      this.#bar(file, "its report holds more than plain data");
    }
  }

  /**
   * @param {any} file
   * @param {string} why
   */
  #bar(file, why) {
    Object.assign(this.of(file) ?? {}, { never: why });
  }

  /** @param {any} file */
  of(file) {
    return this.#reports.get(file?.id);
  }

  /**
   * @param {any} project
   * @param {string[]} events
   * @returns {Promise<any>} The file's task.
   */
  async tell(project, events) {
    const { _testRun: run, snapshot, coverageProvider } = this.#vitest;
    this.#isTelling = true;
    let file;
    for (const [name, first, second] of events.map((event) => JSON.parse(event))) {
      if (name === "enqueued") await run.enqueued(project, (file = link(first, first)));
      else if (name === "collected") await run.collected(project, [(file = link(first, first))]);
      else if (name === "updated") await run.updated(first, second);
      else if (name === "log") await run.log(first);
      else if (name === "snapshot") snapshot.add(first);
      else {
        const { meta, text } = unpacked(first);
        if (text !== undefined) {
          meta.coverage = path.join(coverageProvider.coverageFilesDirectory, `coverage-reused-${file.id}.json`);
          fs.writeFileSync(meta.coverage, text);
        }
        coverageProvider.onAfterSuiteRun(meta);
      }
    }
    return file;
  }
}

module.exports = { Reports };
