// In the process that `node --test` starts for one file, which is a runner of its own to Click. It reports to
// its parent on stdout, so a file that holds only has to write the same again.
"use strict";

const Module = require("node:module");
const path = require("node:path");

const { mark } = require("../../javascript/helper/engine.cjs");
const { listen, printAgain, whyNotKept } = require("../../javascript/helper/printed.cjs");
const { Suite } = require("../../javascript/helper/suite.cjs");
const { restoreCoverage, takeCoverage, watchThreads } = require("./coverage.cjs");

/** Only the parent goes by these. */
const OF_THE_PARENT = /^--test-(concurrency|reporter|reporter-destination|shard)=/;

/**
 * How many tests the messages in a report tell of. Each has a header of V8's, its length, and its value.
 * @param {Buffer} report
 */
function countTests(report) {
  const v8 = require("node:v8");
  const header = v8.serialize(null).subarray(0, 2);
  let count = 0;
  for (let at = 0; (at = report.indexOf(header, at)) >= 0 && at + 6 <= report.length; ) {
    const end = at + 6 + report.readUInt32BE(at + 2);
    try {
      const { type, data } = v8.deserialize(report.subarray(at + 6, end));
      if ((type === "test:pass" || type === "test:fail") && data.details?.type !== "suite") count += 1;
      at = end;
    } catch {
      // A test has printed these bytes.
      at += header.length;
    }
  }
  return count;
}

/**
 * Node.js fails an ES module that still waits at its top level, but only after the `exit` event.
 * @returns {() => boolean} Whether the test file does.
 */
function watchLoading() {
  /** @type {Promise<unknown> | undefined} */
  let loading;
  Reflect.set(
    Module,
    "runMain",
    new Proxy(Module.runMain, {
      apply(run, self, args) {
        const stop = require("node:v8").promiseHooks.onInit((promise) => {
          loading = promise;
          stop();
        });
        Reflect.apply(run, self, args);
        if (!loading) stop();
        if (process.mainModule?.loaded) loading = undefined;
      },
    }),
  );
  return () => require("node:util").inspect(loading, { depth: 0 }).includes("<pending>");
}

/**
 * @param {import("../../javascript/helper/engine.cjs").Orders} orders
 * @param {string} file
 */
function install(orders, file) {
  const id = path.relative(process.cwd(), file);
  // The report names its file by the whole path, inside messages that have a length.
  const suite = new Suite({ ...orders, followsFunctions: false }, [{ id, file, facts: [["its path", file]] }]);
  const measured = process.env.NODE_V8_COVERAGE;
  const flags = process.execArgv.filter((flag) => !OF_THE_PARENT.test(flag));
  mark("runner");
  try {
    suite.recall("node --test", [id, ...flags, ...(measured ? ["(coverage)"] : [])]);
    // It is the place in the parent's queue.
    const environment = { ...process.env, NODE_TEST_WORKER_ID: undefined };
    suite.choose({ environment });
  } catch {
    return;
  }
  const scratch = measured ? [measured] : [];
  const common = { sources: [], files: [], scratch, hasPlainStart: true, lacksChildren: Boolean(measured) };
  const held = suite.held.get(0);
  if (held) {
    suite.handed(0, held.size);
    suite.recordAtExit(() => [common]);
    if (measured) restoreCoverage(measured, held.coverage);
    printAgain(held);
    process.exit(0);
  }

  const [printed, uptime, isLoading] = [listen(), process.uptime, watchLoading()];
  // A preloaded module can have started one before the helper.
  const hasThread = measured && (orders.hasPreload ? () => true : watchThreads());
  // This comes after the listeners for `exit`, which can still fail the file.
  suite.recordAtExit(() => {
    const report = printed();
    const size = countTests(Buffer.from(report.stdout, "latin1"));
    suite.results.set(0, {
      hasPassed: !Number(process.exitCode ?? 0) && !report.stdout.includes("test:fail") && !isLoading(),
      milliseconds: uptime() * 1000,
      size,
      report: { ...report, size, coverage: measured && takeCoverage(measured) },
      never: hasThread && hasThread() ? "a thread may outlast it, and add to its coverage" : whyNotKept(report),
      segment: 1,
    });
    return [common];
  });
  mark("work", 1);
}

module.exports = { install };
