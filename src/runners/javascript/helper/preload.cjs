// Loaded into every Node.js process of a command until it reaches a runner, which alone is changed.
"use strict";

const fs = require("node:fs");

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

/** @param {string} started */
function helperFor(started) {
  if (process.env.NODE_TEST_CONTEXT === "child-v8") return "node_test";
  if (started.endsWith("/vitest/vitest.mjs")) return "vitest";
  if (/\/jest(-cli)?\/bin\/jest(\.js)?$/.test(started)) return "jest";
  if (/\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.js)?$/.test(started)) return "mocha";
  return undefined;
}

const started = process.env.CLICK_JS_SCRATCH && require("node:worker_threads").isMainThread ? script() : "";
const helper = started && helperFor(withSlashes(started));
if (helper) {
  const orders = takeOrders(__filename);
  // c8 and nyc measure from outside the runner, and would miss a file that did not run. Mocha's helper counts for nyc.
  const isMeasured = process.env.NODE_V8_COVERAGE || (process.env.NYC_CONFIG && helper !== "mocha");
  if (!isMeasured && isObserved()) require(`../../${helper}/helper/main.cjs`).install(orders, started);
}
