// In a worker that Vitest has started for one test file: notes the modules that it runs, and their functions.
"use strict";

const { writeFileSync } = require("node:fs");
const path = require("node:path");
const { deserialize } = require("node:v8");
const vm = require("node:vm");
const { MessagePort, isMainThread } = require("node:worker_threads");

const { LOADING, mark } = require("../../javascript/helper/engine.cjs");
const { Entries } = require("../../javascript/helper/entries.cjs");
const { takeBrief } = require("../../javascript/helper/workers.cjs");
const { excuseCountingCores } = require("./cores.cjs");
const { withoutSourceMap } = require("./text.cjs");

/**
 * @typedef {object} Evaluated
 * @property {string} id
 * @property {string} script What V8 calls it.
 * @property {number} offset Where its text starts in the script.
 * @property {number} length Of the script.
 * @property {string} text
 */

const WRAPPER = "'use strict';async (";
const { stringify } = JSON;

/** @returns {any} */
const workerState = () => Reflect.get(globalThis, "__vitest_worker__");

/**
 * Vitest 3 names a script after its file, and only its cache has the query too.
 * @param {string} script
 * @param {string} code
 * @returns {string[]}
 */
function idsOf(script, code) {
  const cache = workerState()?.moduleCache;
  if (!cache || workerState().evaluatedModules) return [script];
  const runs = (/** @type {any} */ entry) => entry?.code !== undefined && code.includes(entry.code.slice(-2000));
  if (runs(Map.prototype.get.call(cache, script))) return [script];
  const found = [...cache].filter(([, entry]) => runs(entry)).map(([id]) => id);
  return found.length > 0 ? found : [script];
}

/** @param {{ segment: number, folder: string, followsFunctions: boolean }} brief */
function follow({ segment, folder, followsFunctions }) {
  const entries = new Entries();
  /** @type {Map<string, Evaluated>} */
  const modules = new Map();
  /** @type {Map<string, number[]>} */
  const ends = new Map();

  function report() {
    const state = workerState();
    if (!state) return;
    const scripts = new Set([...modules.values()].map(({ script }) => script));
    for (const [script, more] of entries.take((script) => scripts.has(script))) {
      ends.set(script, [...(ends.get(script) ?? []), ...more]);
    }
    const texts = [...entries.texts];
    const told = [...modules.values()].map(({ id, script, offset, length, text }) => ({
      id,
      length: text.length,
      isShown: id !== state.filepath && texts.some((shown) => text.includes(shown)),
      ends: ends.get(script)?.includes(length) ? ends.get(script)?.map((end) => end - offset) : undefined,
    }));
    const { ctx, environment } = state;
    const trace = {
      segment,
      project: ctx.projectName ?? "",
      files: ctx.files.map((/** @type {any} */ file) => file.filepath ?? file),
      mode: state.evaluatedModules ? environment.viteEnvironment || environment.name : environment.transformMode,
      modules: told,
    };
    writeFileSync(path.join(folder, `${segment}.json`), stringify(trace));
    // This tells the observer how the file has left what it wrote.
    mark("work", LOADING);
  }

  vm.runInThisContext = new Proxy(vm.runInThisContext, {
    apply(run, self, args) {
      const [code, options] = args;
      if (typeof code === "string" && code.startsWith(WRAPPER) && options?.columnOffset < 0) {
        if (followsFunctions && modules.size === 0) {
          entries.start();
          entries.watchTexts(Function.prototype);
        }
        const [script, offset] = [options.filename, -options.columnOffset];
        const text = withoutSourceMap(code.slice(offset, -"\n}}".length));
        for (const id of idsOf(script, code)) modules.set(id, { id, script, offset, length: code.length, text });
      }
      return Reflect.apply(run, self, args);
    },
  });

  // The first releases of Vitest 4 serialise a message by themselves.
  const opened = (/** @type {unknown} */ message) =>
    Buffer.isBuffer(message) && message.includes("__vitest_worker_response__") ? deserialize(message) : message;
  // Vitest ends a worker as soon as it has sent one of these.
  const isLast = (/** @type {any} */ message) =>
    message?.__vitest_worker_response__
      ? message.type === "testfileFinished" || message.type === "stopped"
      : typeof message?.taskId === "number" && "result" in message;
  const [channel, method] = isMainThread ? [process, "send"] : [MessagePort.prototype, "postMessage"];
  /** @type {ProxyHandler<Function>} */
  const reportFirst = {
    apply(send, self, args) {
      try {
        if (isLast(opened(args[0]))) report();
      } catch {
        // A file without a trace is not reused.
      }
      return Reflect.apply(send, self, args);
    },
  };
  Reflect.set(channel, method, new Proxy(Reflect.get(channel, method), reportFirst));
  excuseCountingCores();
  mark("work", segment);
}

const brief = takeBrief(__filename);
if (brief) follow(brief);
