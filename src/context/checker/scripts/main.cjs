// Keeps one of the project's checkers warm. Usage: node main.cjs typescript|eslint ROOT
// Each line of stdin is a Job, answered by one line on stdout. It ends when stdin does.
"use strict";

const path = require("node:path");
const readline = require("node:readline");

/** @import { Checker, Job, Problem } from "./shared.cjs" */

// Project code may print anything, so answers are marked.
const MARK = "\u0001click ";

const [name, root] = process.argv.slice(2);
const write = process.stdout.write.bind(process.stdout);

/** @type {Checker} */
const checker = name === "eslint" ? require("./eslint.cjs").create(root) : require("./typescript.cjs").create(root);

/** @param {string} file */
const locate = (file) => path.join(root, file);

/**
 * @param {Job} job
 * @returns {Promise<{Ok: Problem[]} | {Err: string}>}
 */
async function answer(job) {
  try {
    const { edited, added, removed, expected } = job.changes;
    checker.notice({
      edited: edited.map(locate),
      added: added.map(locate),
      removed: removed.map(locate),
      expected: expected.map(locate),
    });
    if (Date.now() > job.deadline) return { Err: "it was still busy" };
    /** @type {Problem[]} */
    const problems = [];
    for (const file of job.files) {
      for (const found of await checker.check(locate(file))) problems.push({ ...found, file });
    }
    return { Ok: problems };
  } catch (error) {
    return { Err: String(error instanceof Error ? error.message : error) };
  }
}

async function serve() {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    /** @type {Job} */
    const job = JSON.parse(line);
    write(`\n${MARK}${JSON.stringify([job.id, await answer(job)])}\n`);
  }
  process.exit();
}

serve();
