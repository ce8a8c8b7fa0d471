#!/usr/bin/env node
// The `click` that npm puts on PATH. It starts the binary of this machine's package, and ends as that does.
// Hooks and routed checks do not come through here: the binary notes its own path for them.
const { spawn } = require("node:child_process");
const { signals } = require("node:os").constants;

const isWindows = process.platform === "win32";
const name = `click-receipts-${process.platform}-${process.arch}`;

/**
 * @param {string} why
 * @returns {never}
 */
function fail(why) {
  console.error(`click: ${why}`);
  // As for Click's own mistakes, so that it cannot pass for a check's status.
  process.exit(125);
}

/** @returns {string} */
function binary() {
  try {
    return require.resolve(`${name}/bin/click${isWindows ? ".exe" : ""}`);
  } catch {
    fail(`the package ${name} is not installed. Install click-receipts with its optional dependencies, or build it with cargo.`);
  }
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
/** @type {NodeJS.Signals[]} */
const passedOn = isWindows ? ["SIGINT", "SIGBREAK"] : ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR2"];
// On Windows the console has told the binary already, and `kill` would end it at once.
for (const signal of passedOn) process.on(signal, () => isWindows || child.kill(signal));
child.on("error", (error) => fail(error.message));
child.on("exit", (status, signal) => {
  // The status stands if Node ignores the signal, as it does SIGPIPE.
  process.exitCode = signal ? 128 + signals[signal] : (status ?? 1);
  if (signal && signal !== "SIGUSR1") process.removeAllListeners(signal).kill(process.pid, signal);
});
