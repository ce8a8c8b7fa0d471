// Speaking to Click: markers for its observer, and questions for its engine.
"use strict";

const { existsSync, readFileSync, unlinkSync, writeFileSync } = require("node:fs");
const path = require("node:path");

/**
 * @typedef {object} Orders
 * @property {string} scratch A folder for this runner's own files, which are no inputs.
 * @property {boolean} followsFunctions
 * @property {boolean} hasPreload Node.js was told to load some module in front of the runner.
 */

/** The segment of a runner's start-up, which counts for every test. */
const START = 0;
/** That of what it does anew in every run, and no result rests on. */
const REDONE = 2 ** 32 - 1;
/** That of its work for all tests at once. It counts for each, apart from the sources that it reads. */
const LOADING = 2 ** 32 - 2;

/** It is there under the runtime observer, which cannot get it past every wrapper by itself. */
const PROBE = path.join(__dirname, "../../probe/node/probe.cjs");
/** @type {(text: string) => boolean} */
const send = existsSync(PROBE) ? require(PROBE).mark : (text) => existsSync(`/dev/null/click\n${text}`);

/** @param {(string | number)[]} fields */
function mark(...fields) {
  return send(fields.join("\n"));
}

/**
 * A path as Vite spells it, and as the helpers' patterns do.
 * @param {string} file
 */
function withSlashes(file) {
  return file.replaceAll(path.sep, "/");
}

function isObserved() {
  return mark("hello");
}

/**
 * Has this thread's calls count for another segment until `call` returns.
 * @template T
 * @param {number} segment
 * @param {() => T} call
 */
function aside(segment, call) {
  mark("aside", segment);
  try {
    return call();
  } finally {
    mark("back");
  }
}

/**
 * @param {Orders} orders
 * @param {string} name
 * @param {object} fields
 * @returns {any}
 */
function ask(orders, name, fields) {
  const file = path.join(orders.scratch, `question-${process.pid}`);
  // Click's parser takes no half of a surrogate pair.
  const text = JSON.stringify({ [name]: fields }).replace(/\\(?:\\|(ud[89a-f]..))/g, (all, half) => (half ? "?" : all));
  writeFileSync(file, text);
  const answer = mark("ask", file) ? JSON.parse(readFileSync(file, "utf8")) : { error: "Click did not hear" };
  unlinkSync(file);
  if (answer.error) throw new Error(answer.error);
  return answer;
}

/**
 * Takes `--require script` out of the flags that this thread passes on.
 * @param {string} script
 */
function hideFlag(script) {
  for (let at; (at = process.execArgv.indexOf(script)) > 0;) process.execArgv.splice(at - 1, 2);
  for (let at; (at = process.execArgv.indexOf(`--require=${script}`)) >= 0;) process.execArgv.splice(at, 1);
}

/** @param {string} name */
function take(name) {
  const value = process.env[name];
  delete process.env[name];
  return value;
}

/**
 * Leaves the flags and the variables as the runner would have found them without Click.
 * @param {string} preload
 * @returns {Orders}
 */
function takeOrders(preload) {
  const { env } = process;
  hideFlag(preload);
  const added = take("CLICK_JS_OPTIONS");
  if (added && env.NODE_OPTIONS?.includes(added)) {
    env.NODE_OPTIONS = env.NODE_OPTIONS.replace(added, "");
    // The space says that the variable was set.
    if (!env.NODE_OPTIONS && !added.endsWith(" ")) delete env.NODE_OPTIONS;
  }
  if (env.PATH) env.PATH = env.PATH.replace(`${path.join(path.dirname(preload), "bin")}:`, "");
  return {
    scratch: take("CLICK_JS_SCRATCH") ?? "",
    followsFunctions: Boolean(take("CLICK_JS_FUNCTIONS")),
    hasPreload: /(^|[\s"])(-r|--require|--import|--(experimental[-_])?loader)\b/.test(
      [env.NODE_OPTIONS, ...process.execArgv].join(" "),
    ),
  };
}

module.exports = { LOADING, REDONE, START, aside, ask, hideFlag, isObserved, mark, take, takeOrders, withSlashes };
