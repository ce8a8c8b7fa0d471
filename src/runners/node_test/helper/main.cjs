// In the process that `node --test` starts for one file, which is a runner of its own to Click. It reports to
// its parent on stdout, so a file that holds only has to write the same again.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");

const { mark } = require("../../javascript/helper/engine.cjs");
const { Suite } = require("../../javascript/helper/suite.cjs");

/** Only the parent goes by these. */
const OF_THE_PARENT = /^--test-(concurrency|reporter|reporter-destination|shard)=/;
/** A longer report is not worth keeping. */
const LONGEST = 8 << 20;

/**
 * @param {number} descriptor
 * @param {Buffer} bytes
 */
function writeAll(descriptor, bytes) {
  for (let done = 0; done < bytes.length; ) {
    try {
      done += fs.writeSync(descriptor, bytes, done);
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EAGAIN") throw error;
    }
  }
}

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
 * @param {NodeJS.WriteStream} stream
 * @returns {Buffer[]} All that is written to it from now on.
 */
function listenTo(stream) {
  /** @type {Buffer[]} */
  const chunks = [];
  stream.write = new Proxy(stream.write, {
    apply(write, self, args) {
      const result = Reflect.apply(write, self, args);
      chunks.push(
        typeof args[1] === "string" ? Buffer.from(args[0], /** @type {any} */ (args[1])) : Buffer.from(args[0]),
      );
      return result;
    },
  });
  return chunks;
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
  mark("runner");
  try {
    suite.recall("node --test", [id, ...process.execArgv.filter((flag) => !OF_THE_PARENT.test(flag))]);
    // It is the place in the parent's queue.
    const environment = { ...process.env, NODE_TEST_WORKER_ID: undefined };
    suite.choose({ environment });
  } catch {
    return;
  }
  const common = { sources: [], files: [], scratch: [] };
  const held = suite.held.get(0);
  if (held) {
    suite.handed(0, held.size);
    suite.recordAtExit(() => [common]);
    writeAll(1, Buffer.from(held.stdout, "latin1"));
    writeAll(2, Buffer.from(held.stderr, "latin1"));
    process.exit(0);
  }

  const [stdout, stderr] = [process.stdout, process.stderr].map(listenTo);
  const [uptime, isLoading] = [process.uptime, watchLoading()];
  // This comes after the listeners for `exit`, which can still fail the file.
  suite.recordAtExit(() => {
    const [report, errors] = [Buffer.concat(stdout), Buffer.concat(stderr)];
    const size = countTests(report);
    suite.results.set(0, {
      hasPassed: !Number(process.exitCode ?? 0) && !report.includes("test:fail") && !isLoading(),
      milliseconds: uptime() * 1000,
      size,
      report: { stdout: report.toString("latin1"), stderr: errors.toString("latin1"), size },
      never: report.length + errors.length > LONGEST ? "its report is too long" : undefined,
      segment: 1,
    });
    return [common];
  });
  mark("work", 1);
}

module.exports = { install };
