// Loaded through NODE_OPTIONS into every Node.js process of a step, of which only the runner's is changed.
"use strict";

const fs = require("node:fs");

/** Vitest and Jest refuse this flag, so a step that this file does not reach fails at once. */
const FLAG = "--click-step";

/** @param {string} name */
function take(name) {
  const value = process.env[name];
  delete process.env[name];
  return value;
}

/** The runner's script, if this process was started on it. */
function runnerScript() {
  let script = process.argv[1] ?? "";
  try {
    script = fs.realpathSync(script);
  } catch {
    // Yarn keeps packages in archives, which only its own loader can open.
  }
  return /[\\/](vitest[\\/]vitest\.mjs|jest(-cli)?[\\/]bin[\\/]jest(\.js)?)$/.test(script) ? script : undefined;
}

/**
 * Leaves the arguments and the environment as the tests would have found them without Click.
 * @returns {import("./task.cjs").Task}
 */
function takeTask() {
  process.argv.splice(process.argv.lastIndexOf(FLAG), 1);
  const preload = take("CLICK_JS_PRELOAD") ?? "";
  const options = (take("NODE_OPTIONS") ?? "").replace(preload, "");
  if (options || preload.startsWith(" ")) process.env.NODE_OPTIONS = options;
  const files = new Set();
  for (let file; (file = take(`CLICK_JS_FILE_${files.size}`)); ) files.add(file);
  return { files, cores: Number(take("CLICK_JS_CORES") ?? 1) };
}

const script = process.env.CLICK_JS_PRELOAD && process.argv.includes(FLAG) ? runnerScript() : undefined;
if (script) {
  const runner = script.endsWith("vitest.mjs") ? require("./vitest.cjs") : require("./jest.cjs");
  runner.install(takeTask(), script);
}
