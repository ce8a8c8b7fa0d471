// Loaded into every Node.js process of a command until it reaches a tool that has a helper, which alone is changed.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const { isObserved, takeOrders, withSlashes } = require("./engine.cjs");

/** The runner's script, as far as it can be told. */
function script() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch {
    // Yarn keeps packages in archives, which only its own loader can open.
    return process.argv[1] ?? "";
  }
}

/** @type {[string, RegExp][]} */
const SCRIPTS = [
  ["vitest", /\/vitest\/vitest\.mjs$/],
  ["jest", /\/jest(-cli)?\/bin\/jest(\.js)?$/],
  ["mocha", /\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.js)?$/],
  ["tsc", /\/node_modules\/typescript\/bin\/tsc$/],
  ["eslint", /\/node_modules\/eslint\/bin\/eslint\.js$/],
];
const STEPS = ["tsc", "eslint"];

/** @param {string} started */
function toolOf(started) {
  if (process.env.NODE_TEST_CONTEXT === "child-v8") return "node_test";
  return SCRIPTS.find(([, pattern]) => pattern.test(withSlashes(started)))?.[0];
}

/**
 * c8 and nyc measure from outside the runner, and miss a file that does not run, unless its helper counts for it.
 * @param {string} tool
 */
function isMeasuredPast(tool) {
  // Node.js's own report would list the helper's files.
  const isForC8 = tool === "node_test" && !process.execArgv.includes("--experimental-test-coverage");
  return (process.env.NODE_V8_COVERAGE && !isForC8) || (process.env.NYC_CONFIG && tool !== "mocha");
}

const started = process.env.CLICK_JS_SCRATCH && require("node:worker_threads").isMainThread ? script() : "";
const tool = started && toolOf(started);
if (tool) {
  const orders = takeOrders(__filename);
  const helper = STEPS.includes(tool) ? "./step.cjs" : `../../${tool}/helper/main.cjs`;
  // The observer keeps what a process reads before its helper speaks only if it knows the program by its name.
  const isKnown = path.basename(process.execPath).startsWith("node");
  if (isKnown && !isMeasuredPast(tool) && isObserved()) require(helper).install(orders, started, tool);
}
