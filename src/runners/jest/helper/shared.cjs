// The project's modules that Node.js loads once for all of a process's files, like a custom environment.
"use strict";

const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const { isModuleNamespaceObject } = require("node:util").types;

const { isInstalled } = require("../../javascript/helper/installed.cjs");

const HELPERS = path.resolve(__dirname, "../..");

function sharedFiles() {
  return Object.keys(require.cache).filter((file) => !isInstalled(file) && !file.startsWith(HELPERS));
}

/**
 * The modules of the project's own with which Jest builds a file's sandbox, or finds its modules.
 * @param {any} config
 * @param {string} source The test file's.
 * @param {(options: object) => string} resolveEnvironment
 * @returns {string[]}
 */
function ownBuilders(config, source, resolveEnvironment) {
  const testEnvironment = /^\s*\/\*(?:(?!\*\/).)*?@jest-environment\s+([^\s*]+)/s.exec(source)?.[1];
  const options = { ...config, testEnvironment, requireResolveFunction: createRequire(config.runner).resolve };
  const environment = testEnvironment ? resolveEnvironment(options) : config.testEnvironment;
  return [environment, config.testRunner, config.runtime, config.resolver].filter((file) => file && !isInstalled(file));
}

/**
 * Node.js keeps no list of the ES modules that it has loaded.
 * @param {string[]} builders
 */
function mayHaveImported(builders) {
  const mayImport = (/** @type {string} */ file) =>
    isModuleNamespaceObject(require.cache[file]?.exports) ||
    /\bimport\s*\(|\.m[jt]s\b/.test(readFileSync(file, "utf8"));
  return builders.length > 0 && (builders.some((file) => !require.cache[file]) || sharedFiles().some(mayImport));
}

module.exports = { mayHaveImported, ownBuilders, sharedFiles };
