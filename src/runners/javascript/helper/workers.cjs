// Getting a helper into a runner's workers.
"use strict";

const childProcess = require("node:child_process");
const { syncBuiltinESMExports } = require("node:module");
const threads = require("node:worker_threads");

const { hideFlag, take, withSlashes } = require("./engine.cjs");

/**
 * Has each process or thread that starts on such a script load `helper` first. Call it before the runner
 * loads, since its libraries keep the functions that they find.
 * @param {RegExp} entry
 * @param {string} helper
 * @param {(isThread: boolean) => object | undefined} brief What the worker is told. Nothing leaves it alone.
 */
function enterWorkers(entry, helper, brief) {
  /**
   * @param {unknown} script
   * @param {any} options
   * @param {boolean} isThread
   */
  function withHelper(script, options, isThread) {
    const told = entry.test(withSlashes(String(script))) && typeof options?.env !== "symbol" && brief(isThread);
    if (!told) return options;
    return {
      ...options,
      execArgv: ["--require", helper, ...(options?.execArgv ?? process.execArgv)],
      env: { ...(options?.env ?? process.env), CLICK_JS_WORKER: JSON.stringify(told) },
    };
  }

  Object.assign(childProcess, {
    fork: new Proxy(childProcess.fork, {
      apply: (fork, self, [script, args, ...rest]) =>
        Reflect.apply(fork, self, [script, args, ...(rest.length > 0 ? [withHelper(script, rest[0], false)] : [])]),
    }),
  });
  Object.assign(threads, {
    Worker: new Proxy(threads.Worker, {
      construct: (Worker, [script, options], made) =>
        Reflect.construct(Worker, [script, withHelper(script, options, true)], made),
    }),
  });
  syncBuiltinESMExports();
}

/**
 * What this worker was told. A thread that a test starts loads the helper too, and has been told nothing.
 * @param {string} helper
 * @returns {any}
 */
function takeBrief(helper) {
  hideFlag(helper);
  return JSON.parse(take("CLICK_JS_WORKER") ?? "null");
}

module.exports = { enterWorkers, takeBrief };
