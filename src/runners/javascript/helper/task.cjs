// What Click asks of a runner, and how the runner answers.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

/**
 * @typedef {object} Task
 * @property {Set<string>} files The files to run. With none, the suite is listed instead.
 * @property {number} cores
 */

/** No runner exits with this, so Click runs the whole command instead. */
const GAVE_UP = 70;

/**
 * Ends the process with the suite's files, or with what rules a split out.
 * @param {Iterable<string>} files
 * @param {string | undefined} obstacle
 */
function answer(files, obstacle) {
  const listed = [...new Set([...files].map((file) => path.resolve(file)))].sort();
  process.stdout.write(`\nclick-files:${JSON.stringify({ files: listed, obstacle })}\n`, () => process.exit(0));
  return new Promise(() => {});
}

/**
 * The reason of the first condition that holds.
 * @param {Record<string, unknown>} conditions
 */
function firstOf(conditions) {
  return Object.keys(conditions).find((reason) => conditions[reason]);
}

/**
 * Returns a function that tells whether a file is the group's. The process fails unless the runner
 * has offered it every one of them, so a group cannot pass for files that it never ran.
 * @param {Task} task
 * @returns {(file: string) => boolean}
 */
function selector(task) {
  const missing = new Set(task.files);
  process.on("exit", () => {
    if (missing.size === 0) return;
    fs.writeSync(2, `click: the runner did not find ${[...missing][0]}\n`);
    process.exitCode = GAVE_UP;
  });
  return (file) => {
    missing.delete(path.resolve(file));
    return task.files.has(path.resolve(file));
  };
}

module.exports = { answer, firstOf, selector };
