// Vitest 3's pool counts the cores with a shell line in every process. That would pass for a program that each
// test starts, which can go by any variable.
"use strict";

const childProcess = require("node:child_process");

const { REDONE, aside } = require("../../javascript/helper/engine.cjs");

function excuseCountingCores() {
  childProcess.execSync = new Proxy(childProcess.execSync, {
    apply(run, self, args) {
      const call = () => Reflect.apply(run, self, args);
      return String(args[0]).startsWith("cat /proc/cpuinfo | ") ? aside(REDONE, call) : call();
    },
  });
}

module.exports = { excuseCountingCores };
