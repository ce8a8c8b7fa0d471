// The probe, which tells Click what this thread does. It is loaded before any other code.
"use strict";

const { syncBuiltinESMExports } = require("node:module");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");

/** Flags whose value is a file that Node.js has read by now. */
const READS = /^--(env-file(-if-exists)?|experimental-config-file|openssl-config|icu-data-dir)$/;
const HIDES = /^--(localstorage-file|experimental-default-config-file|experimental-package-map)(=.|$)/;
const PASSED_ON = ["PYTHONPATH", "NODE_OPTIONS"];

/** Leaves the flags and the variables as the thread would have found them without the probe. */
function takeToken() {
  const { env, execArgv } = process;
  for (let at; (at = execArgv.indexOf(__filename)) > 0;) execArgv.splice(at - 1, 2);
  for (let at; (at = execArgv.indexOf(`--require=${__filename}`)) >= 0;) execArgv.splice(at, 1);
  for (const name of PASSED_ON) {
    const [undoing, value] = [env[`CLICK_PROBE_${name}`], env[name]];
    delete env[`CLICK_PROBE_${name}`];
    if (!undoing || !value?.startsWith(undoing.slice(1))) continue;
    env[name] = value.slice(undoing.length - 1);
    if (undoing[0] === "0" && !env[name]) delete env[name];
  }
  const token = env.CLICK_PROBE ?? "";
  delete env.CLICK_PROBE;
  return token;
}

/** @param {typeof import("./channel.cjs")} channel */
function tellOfStart({ look, tell }) {
  const flags = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? "").split(" ")];
  flags.forEach((flag, at) => {
    const [name, ...value] = flag.split("=");
    if (READS.test(name)) look("loaded", value.length > 0 ? value.join("=") : flags[at + 1]);
    if (HIDES.test(flag)) tell("blind", `Node.js was started with ${name}`);
  });
  look("loaded", process.env.NODE_EXTRA_CA_CERTS);
  if (process.env.NODE_V8_COVERAGE) tell("gap", "Node.js writes its coverage by itself");
}

function start() {
  const token = takeToken();
  const channel = require("./channel.cjs");
  try {
    const parts = ["files", "modules", "programs", "sockets", "native"].map((name) => require(`./${name}.cjs`));
    if (isMainThread) {
      channel.tell("start", token, "node", process.execPath, path.parse(process.argv[1] ?? "node").name);
      tellOfStart(channel);
    }
    const earlier = Object.keys(require.cache).find((file) => channel.absolute(file));
    if (earlier) channel.tell("blind", `it loaded ${path.basename(earlier)} before Click's probe`);
    for (const part of parts) part.install();
    syncBuiltinESMExports();
  } catch {
    channel.giveUp();
  }
  return channel.mark;
}

try {
  exports.mark = start();
} catch {
  exports.mark = () => false;
  // Click takes it for a loss that this file is gone.
  require("node:fs").rmSync(path.join(__dirname, "../heard"), { force: true });
}
