// Keeps one of the project's checkers warm. Usage: node main.cjs CHECKER ROOT PROGRAM FOLDER [PYTHON]
// Each line of stdin is a Job, answered on stdout by a line for each file, or by one for a failure.
// It ends when stdin does.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");
const { exists, overlay } = require("./shared.cjs");

/** @import { Checker, Job, Problem } from "./shared.cjs" */

// Project code may print anything, so answers are marked.
const MARK = "\u0001click ";

const [name, root, program, folder, python] = process.argv.slice(2);
const write = process.stdout.write.bind(process.stdout);

/** @type {Record<string, () => Checker>} */
const CHECKERS = {
  ESLint: () => require("./eslint.cjs").create(root),
  TypeScript: () => require("./typescript.cjs").create(root),
  Pyright: () => require("./servers.cjs").pyright(program, folder, python),
};
const checker = CHECKERS[name]();

/** @param {string} file */
const locate = (file) => path.join(root, file);

/** @param {{Checked: Problem[] | null} | {Failed: string}} step */
function answer(step) {
  write(`\n${MARK}${JSON.stringify(step)}\n`);
}

/** @param {Job} job */
async function work({ files, edits, isBaseline, changes }) {
  const [edited, added, removed] = [changes.edited, changes.added, changes.removed].map((list) => list.map(locate));
  const before = new Map(edits.map((edit) => [locate(edit.file), edit.before ?? ""]));
  for (const file of overlay.keys()) (fs.existsSync(file) ? edited : removed).push(file);
  overlay.clear();
  for (const [file, text] of isBaseline ? before : []) {
    overlay.set(file, text);
    (fs.existsSync(file) ? edited : added).push(file);
  }
  checker.notice({ edited, added, removed });
  for (const file of files) {
    const location = locate(file);
    const isOwed = isBaseline || before.has(location) || (await checker.reaches(before, location));
    const findings = !isOwed ? null : exists(location) ? await checker.check(location) : [];
    answer({ Checked: findings && findings.map((found) => ({ ...found, file })) });
  }
}

async function serve() {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    await work(JSON.parse(line)).catch((error) => answer({ Failed: String(error?.message ?? error) }));
  }
  process.exit();
}

serve();
