// Type errors from the project's TypeScript: up to version 6 through its language service.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const servers = require("./servers.cjs");
const { findAbove, findPackage, kept, overlay } = require("./shared.cjs");
const surface = require("./surface.cjs");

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
  /** @param {string} file */
  function compilerFor(file) {
    const found = findPackage(file, "typescript");
    if (!found || configsAbove(file, root).length === 0) return undefined;
    const start = () =>
      found.major >= 7 ? servers.typescript(found.folder, root) : new Compiler(require(found.folder), root);
    return kept(compilers, found.folder, start);
  }
  return {
    notice: (changes) => compilers.forEach((compiler) => compiler.notice(changes)),
    reaches: async (before, file) => (await compilerFor(file)?.reaches(before, file)) ?? false,
    check: async (file) => (await compilerFor(file)?.check(file)) ?? [],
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
  /** @type {Map<string, string[] | undefined>} What this job's edit has added to each file. */
  additions = new Map();
  /** @type {any} The source of the file that was edited last. */
  lastEdited;
  /** @type {Map<string, string>} Of every file that a service has read, the ignored ones too. */
  versions = new Map();

  /**
   * @param {TypeScript} ts
   * @param {string} root
   */
  constructor(ts, root) {
    this.ts = ts;
    this.root = root;
    // As in tsc, comments are parsed only where they can hold types.
    this.jsDocParsingMode = ts.JSDocParsingMode?.ParseForTypeErrors;
    this.registry = ts.createDocumentRegistry(ts.sys.useCaseSensitiveFileNames, root, this.jsDocParsingMode);
  }

  /** @param {Changes} changes */
  notice({ added, removed }) {
    this.job++;
    this.versions.clear();
    this.additions.clear();
    if (added.length + removed.length > 0) {
      this.layout++;
      this.configs.clear();
    }
  }

  /**
   * @param {Map<string, string>} before
   * @param {string} importer
   */
  async reaches(before, importer) {
    const program = this.serviceFor(slashed(importer), configsAbove(importer, this.root))?.getProgram();
    const source = program?.getSourceFile(slashed(importer));
    return [...before].some(([file, text]) => {
      const added = kept(this.additions, file, () => this.addedNames(program?.getSourceFile(slashed(file)), text));
      return !added || !source || surface.notices(this.ts, program, source, added);
    });
  }

  /**
   * @param {any} source as it is, if the program has it
   * @param {string} before its earlier text
   */
  addedNames(source, before) {
    if (!source) return undefined;
    // One edit's result is where the next starts from, and parsing a large file again takes a while.
    const earlier = this.lastEdited?.fileName === source.fileName && this.lastEdited.text === before && this.lastEdited;
    this.lastEdited = source;
    const parse = () => this.ts.createSourceFile(source.fileName, before, this.ts.ScriptTarget.Latest);
    return surface.addedNames(this.ts, earlier || parse(), source);
  }

  /**
   * @param {string} location
   * @returns {Promise<Finding[]>}
   */
  async check(location) {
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
      // A file that the edit has removed is in no listing any more.
      const near = new Set(config.fileNames.map(path.dirname));
      const gone = [...overlay.keys()].filter((file) => !fs.existsSync(file)).map(slashed);
      config.fileNames.push(...gone.filter((file) => near.has(path.dirname(file))));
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
        jsDocParsingMode: this.jsDocParsingMode,
        fileExists: (/** @type {string} */ file) => overlay.has(path.normalize(file)) || ts.sys.fileExists(file),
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
          const text = overlay.get(path.normalize(file)) ?? ts.sys.readFile(file);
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
  const text = overlay.get(path.normalize(file));
  if (text !== undefined) return `text ${text}`;
  const stat = fs.statSync(file, { bigint: true, throwIfNoEntry: false });
  return stat ? `${stat.size} ${stat.mtimeNs} ${stat.ctimeNs} ${stat.ino}` : "absent";
}

module.exports = { create };
