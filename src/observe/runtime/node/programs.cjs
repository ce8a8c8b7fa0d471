// Tells of the programs and threads that this one starts, and gets the probe into them.
"use strict";

const { ChildProcess } = require("node:child_process");
const path = require("node:path");
const threads = require("node:worker_threads");

const { IS_WINDOWS, absolute, act, before, bindingOf, look, newToken, replyTo, tell, textOf, workingFolder } =
  require("./channel.cjs");
const { followService, isService } = require("./esbuild.cjs");

const PROBE = path.join(__dirname, "probe.cjs");
const PASSED_ON = ["PATH", "PYTHONPATH", "NODE_OPTIONS", "BASH_ENV"];

/** @param {string} pair */
function nameOf(pair) {
  const name = pair.split("=", 1)[0];
  return IS_WINDOWS ? name.toUpperCase() : name;
}

/**
 * Gives the options the variables that Click names, and returns the start's token.
 * @param {{ file: string, args: string[], cwd?: string, envPairs?: string[], uid?: number }} options
 * @param {string} way
 */
function announce(options, way) {
  const token = newToken();
  const pairs = options.envPairs ?? Object.entries(process.env).map((pair) => pair.join("="));
  const values = PASSED_ON.map((name) => pairs.find((pair) => nameOf(pair) === name)?.slice(name.length) ?? "");
  look("access", options.cwd);
  const folder = absolute(options.cwd) ?? workingFolder();
  if (!act("spawn", token, way, folder, ...values, options.file, ...options.args.slice(1))) return token;
  const reply = /** @type {string} */ (textOf(replyTo(token))).split("\0");
  const added = reply.flatMap((name, at) => (at % 2 === 0 && name ? [`${name}=${reply[at + 1]}`] : []));
  const isKept = (/** @type {string} */ pair) => !added.some((own) => nameOf(own) === nameOf(pair));
  // Another user could not read the probe, which would end the process.
  if (typeof options.uid === "number") tell("gap", "it started a program as another user");
  else if (added.length > 0) options.envPairs = [...pairs.filter(isKept), ...added];
  return token;
}

/**
 * A thread with neither flags nor variables of its own has its parent's preloads.
 * @param {any} options
 */
function withProbe(options) {
  if (!options?.env || typeof options.env !== "object") {
    if (!Array.isArray(options?.execArgv)) return options;
    return { ...options, execArgv: ["--require", PROBE, ...options.execArgv] };
  }
  const own = options.env.NODE_OPTIONS;
  const added = `--require ${JSON.stringify(PROBE)}${own ? " " : ""}`;
  const undoing = `${own === undefined ? 0 : 1}${added}`;
  return { ...options, env: { ...options.env, NODE_OPTIONS: added + (own ?? ""), CLICK_PROBE_NODE_OPTIONS: undoing } };
}

function install() {
  before(ChildProcess.prototype, "spawn", ([options], child) => {
    const isFollowed = isService(options);
    const token = announce(options, isFollowed ? "followed" : "");
    return () => {
      tell("spawned", token, child.pid ?? 0);
      if (isFollowed && child.pid) followService(child);
    };
  });
  before(bindingOf("spawn_sync"), "spawn", ([options]) => {
    const token = announce(options, "");
    return () => tell("spawned", token, 0);
  });
  before(process, "execve", () => act("gap", "it called execve, which Click cannot see into"));
  Object.assign(threads, {
    Worker: new Proxy(threads.Worker, {
      construct: (Worker, [script, options], made) => Reflect.construct(Worker, [script, withProbe(options)], made),
    }),
  });
}

module.exports = { install };
