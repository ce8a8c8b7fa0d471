// The coverage of one file's process, which V8 leaves in a folder for c8 to add up.
"use strict";

const { subscribe } = require("node:diagnostics_channel");
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const v8 = require("node:v8");

const { REDONE, aside } = require("../../javascript/helper/engine.cjs");
const { packed, unpacked } = require("../../javascript/helper/suite.cjs");

const HELPERS = pathToFileURL(path.resolve(__dirname, "../..")).href;
const OWN = `coverage-${process.pid}-`;

/** @param {string} folder */
function ownFiles(folder) {
  return fs.readdirSync(folder).filter((name) => name.startsWith(OWN));
}

/**
 * A thread that is still there at the end leaves its coverage after the helper's last word.
 * @returns {() => boolean} Whether one that has been started since is still there.
 */
function watchThreads() {
  /** @type {import("node:worker_threads").Worker[]} */
  const threads = [];
  subscribe("worker_threads", (/** @type {any} */ { worker }) => threads.push(worker));
  return () => threads.some((thread) => thread.threadId !== -1);
}

/**
 * What this process and its threads have counted. V8 then starts again from zero.
 * @param {string} folder
 */
function takeCoverage(folder) {
  return aside(REDONE, () => {
    v8.takeCoverage();
    const read = (/** @type {string} */ name) => {
      const coverage = JSON.parse(fs.readFileSync(path.join(folder, name), "utf8"));
      const isWanted = (/** @type {{ url: string }} */ { url }) => !url.startsWith("node:") && !url.startsWith(HELPERS);
      return { ...coverage, result: coverage.result.filter(isWanted) };
    };
    return packed(ownFiles(folder).map(read));
  });
}

/**
 * @param {string} folder
 * @param {string} taken
 */
function restoreCoverage(folder, taken) {
  fs.mkdirSync(folder, { recursive: true });
  for (const [at, coverage] of unpacked(taken).entries()) {
    fs.writeFileSync(path.join(folder, `${OWN}${Date.now()}-${at + 1}.json`), JSON.stringify(coverage));
  }
}

module.exports = { restoreCoverage, takeCoverage, watchThreads };
