// Keeps one of the project's checkers warm. Usage: node main.cjs typescript|eslint ROOT
// Each line of stdin is a Job, answered on stdout by a line for each file and one for its end.
// It ends when stdin does.
"use strict";

const fs = require("node:fs");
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
 * @param {{Checked: Problem[]} | {Failed: string} | "Ended"} step
 */
function answer(job, step) {
  write(`\n${MARK}${JSON.stringify([job.id, step])}\n`);
}

/** @param {Job} job */
async function work(job) {
  const { edited, added, removed, expected } = job.changes;
  checker.notice({
    edited: edited.map(locate),
    added: added.map(locate),
    removed: removed.map(locate),
    expected: expected.map(locate),
  });
  for (const file of job.files) {
    if (Date.now() > job.deadline) return;
    const findings = fs.existsSync(locate(file)) ? await checker.check(locate(file)) : [];
    answer(job, { Checked: findings.map((found) => ({ ...found, file })) });
  }
}

async function serve() {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    /** @type {Job} */
    const job = JSON.parse(line);
    await work(job).then(
      () => answer(job, "Ended"),
      (error) => answer(job, { Failed: String(error?.message ?? error) }),
    );
  }
  process.exit();
}

serve();
