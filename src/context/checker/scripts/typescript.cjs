// Type errors from the project's TypeScript: up to version 6 through its language service.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const native = require("./native.cjs");
const { findAbove, findPackage, kept } = require("./shared.cjs");

/** @import { Changes, Checker, Finding } from "./shared.cjs" */

/**
 * The project's copy of the `typescript` module, whose types vary with its version.
 * @typedef {any} TypeScript
 * @typedef {{fileNames: string[], options: object, projectReferences?: {path: string}[]}} Config
 */

/**
 * @param {string} root
 * @returns {Checker}
 */
function create(root) {
  /** @type {Map<string, Checker>} */
  const compilers = new Map();
  /** @type {string[]} */
  let expected = [];
  return {
    notice(changes) {
      expected = changes.expected;
      compilers.forEach((compiler) => compiler.notice(changes));
    },
    async check(file) {
      const found = findPackage(file, "typescript");
      if (!found || configsAbove(file, root).length === 0) return [];
      const start = () =>
        found.major >= 7 ? native.create(found.folder, root) : new Compiler(require(found.folder), root, expected);
      return kept(compilers, found.folder, start).check(file);
    },
  };
}

/**
 * @param {string} file
 * @param {string} root
 */
function configsAbove(file, root) {
  return findAbove(file, ["tsconfig.json", "jsconfig.json"], root);
}

class Compiler {
  /** @type {Map<string, Config>} */
  configs = new Map();
  /** @type {Map<string, any>} Language services, by the path of their config. */
  services = new Map();
  /** Counts the jobs: within one, the service need not look at the disk again. */
  job = 0;
  /** Counts the times that files came or went, which can change what any import means. */
  layout = 0;
  /** @type {Map<string, Finding[]>} Each holds until its file changes, or another file's shape does. */
  findings = new Map();
  /** @type {Map<string, string | undefined>} The shapes of the files that are being edited. */
  shapes = new Map();
  /** @type {Map<string, string>} Of every file that a service has read, the ignored ones too. */
  versions = new Map();

  /**
   * @param {TypeScript} ts
   * @param {string} root
   * @param {string[]} expected the files that are about to be edited
   */
  constructor(ts, root, expected) {
    this.ts = ts;
    this.root = root;
    this.expected = expected;
    this.registry = ts.createDocumentRegistry(ts.sys.useCaseSensitiveFileNames, root);
  }

  /** @param {Changes} changes */
  notice({ added, removed, expected }) {
    this.job++;
    const edited = [];
    for (const [file, version] of this.versions) {
      const present = versionOf(file);
      if (present !== version) edited.push(path.normalize(file));
      this.versions.set(file, present);
    }
    const hasNewLayout = added.length + removed.length > 0;
    if (hasNewLayout) {
      this.layout++;
      this.configs.clear();
    }
    if (hasNewLayout || edited.some((file) => !this.keepsShape(file))) {
      this.findings.clear();
      this.shapes.clear();
    }
    edited.forEach((file) => this.findings.delete(file));
    if (expected.length > 0) this.expected = expected;
  }

  /** @param {string} file */
  keepsShape(file) {
    const before = this.shapes.get(file);
    return before !== undefined && fs.existsSync(file) && before === this.shape(file);
  }

  /**
   * A file's declarations, which are all that its importers see of it. `tsc --incremental` relies
   * on the same comparison.
   * @param {string} location
   * @returns {string | undefined} nothing if they cannot be written out in full
   */
  shape(location) {
    const file = slashed(location);
    const output = this.serviceFor(file, configsAbove(location, this.root))?.getEmitOutput(file, true, true);
    if (!output || output.emitSkipped || output.diagnostics?.length > 0) return undefined;
    return output.outputFiles.find((/** @type {{name: string}} */ { name }) => /\.d\.[cm]?ts$/.test(name))?.text;
  }

  /** @param {string} file */
  async check(file) {
    const findings = kept(this.findings, file, () => this.diagnose(file));
    if (this.expected.includes(file)) kept(this.shapes, file, () => this.shape(file));
    return findings;
  }

  /**
   * @param {string} location
   * @returns {Finding[]}
   */
  diagnose(location) {
    const file = slashed(location);
    const service = this.serviceFor(file, configsAbove(location, this.root));
    if (!service) return [];
    // Like tsc, say nothing about the types of a file that does not parse.
    const syntax = service.getSyntacticDiagnostics(file);
    /** @type {any[]} */
    const diagnostics = syntax.length > 0 ? syntax : service.getSemanticDiagnostics(file);
    return diagnostics
      .filter(({ category }) => category === this.ts.DiagnosticCategory.Error)
      .map(({ file, start, code, messageText }) => ({
        line: (file?.getLineAndCharacterOfPosition(start ?? 0).line ?? 0) + 1,
        code: `TS${code}`,
        message: this.ts.flattenDiagnosticMessageText(messageText, "\n"),
      }));
  }

  /**
   * The project that lists the file, among the configs above it and those that they refer to.
   * Failing that, the nearest one that reaches it by an import.
   * @param {string} file
   * @param {string[]} above
   */
  serviceFor(file, above) {
    for (const nearest of above) {
      const family = new Set([nearest]);
      for (const name of family) {
        const { fileNames, projectReferences = [] } = this.config(name);
        if (fileNames.includes(file)) return this.service(name);
        const referred = projectReferences.map((reference) => this.ts.resolveProjectReferencePath(reference));
        referred.filter((other) => fs.existsSync(other)).forEach((other) => family.add(other));
      }
    }
    const nearest = this.service(above[0]);
    return nearest.getProgram()?.getSourceFile(file) ? nearest : undefined;
  }

  /**
   * @param {string} name
   * @returns {Config}
   */
  config(name) {
    /** @param {{messageText: unknown}} diagnostic */
    const fail = ({ messageText }) => {
      throw new Error(`${path.relative(this.root, name)}: ${this.ts.flattenDiagnosticMessageText(messageText, " ")}`);
    };
    return kept(this.configs, name, () => {
      const host = { ...this.ts.sys, onUnRecoverableConfigFileDiagnostic: fail };
      const config = this.ts.getParsedCommandLineOfConfigFile(name, undefined, host);
      // Shapes must hold what is marked as internal, which the project's own files can use.
      config.options.stripInternal = false;
      config.options.configFile?.parseDiagnostics.forEach(fail);
      return config;
    });
  }

  /** @param {string} name */
  service(name) {
    return kept(this.services, name, () => {
      const { ts } = this;
      let resolvedAt = this.layout;
      const host = {
        ...ts.sys,
        useCaseSensitiveFileNames: () => ts.sys.useCaseSensitiveFileNames,
        getCurrentDirectory: () => path.dirname(name),
        getDefaultLibFileName: ts.getDefaultLibFilePath,
        getProjectVersion: () => String(this.job),
        getCompilationSettings: () => this.config(name).options,
        getScriptFileNames: () => this.config(name).fileNames,
        getProjectReferences: () => this.config(name).projectReferences,
        // As in an editor, another project's sources stand in for its stale build output.
        useSourceOfProjectReferenceRedirect: () => true,
        getScriptVersion: (/** @type {string} */ file) => kept(this.versions, file, () => versionOf(file)),
        /** @param {string} file */
        getScriptSnapshot(file) {
          const text = ts.sys.readFile(file);
          return text === undefined ? undefined : ts.ScriptSnapshot.fromString(text);
        },
      };
      // The service reads this once each time that it brings its program up to date.
      Object.defineProperty(host, "hasInvalidatedResolutions", {
        get: () => {
          const isStale = resolvedAt !== this.layout;
          resolvedAt = this.layout;
          return () => isStale;
        },
      });
      return ts.createLanguageService(host, this.registry);
    });
  }
}

/**
 * TypeScript's own paths have forward slashes on Windows too.
 * @param {string} file
 */
function slashed(file) {
  return file.split(path.sep).join("/");
}

/** @param {string} file */
function versionOf(file) {
  const stat = fs.statSync(file, { bigint: true, throwIfNoEntry: false });
  return stat ? `${stat.size} ${stat.mtimeNs} ${stat.ctimeNs} ${stat.ino}` : "absent";
}

module.exports = { create };
