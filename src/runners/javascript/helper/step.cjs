// In a compiler or a linter that a script starts. Its whole run is one result, and a pass that holds is printed again.
"use strict";

const { isatty } = require("node:tty");

const { mark } = require("./engine.cjs");
const { listen, printAgain, whyNotKept } = require("./printed.cjs");
const { Suite } = require("./suite.cjs");

/** What comes through a pipe within the script is not observed. */
const READS_A_PIPE = /^--stdin|\/(dev|proc)\//;
const COMMON = { sources: [], files: [], scratch: [], lacksChildren: true };

/**
 * @param {import("./engine.cjs").Orders} orders
 * @param {string} script
 * @param {string} tool
 */
function install(orders, script, tool) {
  const args = process.argv.slice(2);
  if (args.some((word) => READS_A_PIPE.test(word))) return;
  const screens = [process.stdout, process.stderr].map((stream) => isatty(stream.fd) && stream.columns);
  /** @type {[string, string][]} Its report has whole paths, and is laid out for the screen. */
  const facts = [[`where ${tool} runs`, JSON.stringify([script, process.cwd(), screens])]];
  const suite = new Suite({ ...orders, followsFunctions: false }, [{ id: tool, file: process.cwd(), facts }]);
  mark("runner");
  try {
    suite.recall(tool, [...process.execArgv, "--", ...args]);
    suite.choose({ environment: { ...process.env } });
  } catch {
    return;
  }
  const held = suite.held.get(0);
  if (held) {
    suite.handed(0, 1);
    suite.recordAtExit(() => [COMMON]);
    printAgain(held);
    process.exit(0);
  }

  const [printed, uptime] = [listen(), process.uptime];
  const began = uptime();
  suite.recordAtExit(() => {
    const report = printed();
    suite.results.set(0, {
      hasPassed: !Number(process.exitCode ?? 0),
      milliseconds: (uptime() - began) * 1000,
      size: 1,
      report,
      never: whyNotKept(report),
      segment: 1,
    });
    return [COMMON];
  });
  mark("segment", 1);
}

module.exports = { install };
