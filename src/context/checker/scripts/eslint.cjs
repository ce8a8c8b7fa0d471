// Errors from the project's ESLint, under a flat or a legacy config. ESLint's own cache is never
// used: it misses what a change does to type-aware rules in other files.
"use strict";

const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const { findAbove, findPackage, kept, overlay, read } = require("./shared.cjs");

/** @import { Checker } from "./shared.cjs" */

/**
 * @typedef {{severity: number, line?: number, ruleId: string | null, message: string}} Message
 * @typedef {{project?: unknown, projectService?: unknown, programs?: unknown}} ParserOptions
 * @typedef {{parserOptions?: ParserOptions}} LanguageOptions
 * @typedef {LanguageOptions & {languageOptions?: LanguageOptions, rules?: Record<string, unknown>}} Config
 */

/**
 * @typedef {object} Linter
 * @property {(text: string, options: object) => Promise<{messages: Message[]}[]>} lintText
 * @property {(file: string) => Promise<Config | undefined>} calculateConfigForFile
 */

const ERROR = 2;
const FLAT = ["js", "mjs", "cjs", "ts", "mts", "cts"].map((extension) => `eslint.config.${extension}`);
const LEGACY = [".js", ".cjs", ".yaml", ".yml", ".json", ""].map((extension) => `.eslintrc${extension}`);
const SCRIPT = /\.[cm]?[jt]sx?$/;
/** ESLint's own rules and those of plugins that, without types, look at one file only. */
const LOCAL_RULE = /^((@typescript-eslint|@stylistic|react|react-hooks|react-refresh|jsx-a11y|prettier)\/)?[^/]+$/;
/** Past this many changed files, starting afresh is quicker than going through them. */
const MAX_REFRESHED = 10;

/**
 * Which kind of config governs a file, and the folder that a user would run ESLint from.
 * @param {string} file
 * @param {string} root
 * @param {number} major ESLint's version
 */
function findConfig(file, root, major) {
  const [flat] = findAbove(file, FLAT, root);
  if (flat && major >= 8) return { isFlat: true, cwd: path.dirname(flat) };
  const embedsConfig = (/** @type {string} */ manifest) => fs.readFileSync(manifest, "utf8").includes('"eslintConfig"');
  const legacy = findAbove(file, LEGACY, root)[0] ?? findAbove(file, ["package.json"], root).find(embedsConfig);
  if (!legacy || major >= 10) return undefined;
  const [manifest] = findAbove(legacy, ["package.json"], root);
  return { isFlat: false, cwd: manifest ? path.dirname(manifest) : root };
}

/**
 * @param {string} folder of the `eslint` package
 * @param {{isFlat: boolean, cwd: string}} config
 * @returns {Promise<Linter>}
 */
async function load(folder, { isFlat, cwd }) {
  const eslint = require(folder);
  if (eslint.loadESLint) return new (await eslint.loadESLint({ useFlatConfig: isFlat }))({ cwd });
  const unstable = () => createRequire(path.join(folder, "package.json"))("eslint/use-at-your-own-risk");
  return new (isFlat ? unstable().FlatESLint : eslint.ESLint)({ cwd });
}

/**
 * Whether a file's errors depend on nothing but its own text.
 * @param {Config | undefined} config
 */
function isSelfContained(config) {
  const { project, projectService, programs } = (config?.languageOptions ?? config)?.parserOptions ?? {};
  const isOn = (/** @type {unknown} */ setting) => ![0, "off"].includes(/** @type {any} */ ([setting].flat()[0]));
  const rules = Object.entries(config?.rules ?? {}).filter(([, setting]) => isOn(setting));
  return !project && !projectService && !programs && rules.every(([name]) => LOCAL_RULE.test(name));
}

/** Makes typescript-eslint, if it is in use, read every file again. */
function forgetPrograms() {
  for (const [name, loaded] of Object.entries(require.cache)) {
    if (/typescript-estree[\\/]dist[\\/]index\.js$/.test(name)) loaded?.exports.clearCaches?.();
  }
}

/**
 * @param {string} root
 * @returns {Checker}
 */
function create(root) {
  /** @type {Map<string, Promise<Linter>>} */
  const linters = new Map();
  /** @type {Set<string>} typescript-eslint watches no files: it learns a file's text by linting it. */
  const stale = new Set();

  /** @param {string} file */
  async function linterFor(file) {
    const found = findPackage(file, "eslint");
    const config = found && findConfig(file, root, found.major);
    if (!found || !config) return undefined;
    process.chdir(config.cwd);
    return kept(linters, `${found.folder} ${config.cwd}`, () => load(found.folder, config));
  }

  /**
   * @param {string} file
   * @returns {Promise<Message[] | undefined>} nothing for a file that the project does not lint
   */
  async function lint(file) {
    const linter = await linterFor(file);
    const [result] = (await linter?.lintText(read(file), { filePath: file, warnIgnored: false })) ?? [];
    return result?.messages;
  }

  /** @param {string} next the file that is about to be linted anyway */
  async function refresh(next) {
    const files = [...stale].filter((file) => file !== next);
    stale.clear();
    if (files.length > MAX_REFRESHED) return forgetPrograms();
    for (const file of files) {
      if (!(await lint(file).catch(() => undefined))) return forgetPrograms();
    }
  }

  return {
    notice({ edited, added, removed }) {
      const isTyped = (/** @type {string} */ file) => SCRIPT.test(file) || /\.(json|vue|svelte)$/.test(file);
      edited.filter(isTyped).forEach((file) => stale.add(file));
      if ([...added, ...removed].some(isTyped)) {
        stale.clear();
        forgetPrograms();
        for (const file of overlay.keys()) stale.add(file);
      }
    },
    async reaches(_before, file) {
      return !isSelfContained(await (await linterFor(file))?.calculateConfigForFile(file));
    },
    async check(file) {
      const wasStale = stale.has(file);
      await refresh(file);
      const messages = await lint(file);
      if (wasStale && !messages) forgetPrograms();
      return (messages ?? [])
        .filter(({ severity }) => severity === ERROR)
        .map(({ line, ruleId, message }) => ({ line: line ?? 1, code: ruleId ?? "eslint", message }));
    },
  };
}

module.exports = { create };
