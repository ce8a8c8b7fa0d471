// Prints, as JSON, the small edits that can be made to some JavaScript and TypeScript files.
// Usage: script_edits.cjs TYPESCRIPT FILE...
"use strict";

const fs = require("node:fs");

const ts = require(process.argv[2]);

const SWAPS = new Map(
  Object.entries({ "===": "!==", "!==": "===", "<": ">=", ">": "<=", "&&": "||", "||": "&&", "+": "-", "-": "+" }),
);

/** @param {string} path */
function editsOf(path) {
  const source = ts.createSourceFile(path, fs.readFileSync(path, "utf8"), ts.ScriptTarget.Latest, true);
  /** @type {object[]} */
  const edits = [];

  /**
   * @param {string} kind
   * @param {string} operator
   * @param {any} node
   * @param {string} text What takes the node's place.
   */
  function add(kind, operator, node, text) {
    const [start, end] = [node.getStart(), node.getEnd()].map((at) => Buffer.byteLength(source.text.slice(0, at)));
    const line = source.getLineAndCharacterOfPosition(node.getStart()).line + 1;
    edits.push({ kind, operator, path, line, start, end, text });
  }

  /**
   * @param {any} node
   * @param {string} kind Of a fault in an expression here.
   */
  function visit(node, kind) {
    const text = node.getText();
    if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return add("import", "remove", node, "");
    if (ts.isTypeNode(node)) return ts.isTypeReferenceNode(node) && add("docstring", "any", node, "any");
    if (ts.isIfStatement(node) || ts.isConditionalExpression(node)) {
      const condition = node.expression ?? node.condition;
      add(kind, "negate", condition, `!(${condition.getText()})`);
    }
    const swapped = ts.isBinaryExpression(node) && SWAPS.get(node.operatorToken.getText());
    if (swapped) add(kind, "swap", node.operatorToken, swapped);
    if (ts.isNumericLiteral(node)) add(kind, "number", node, String(Number(node.text) + 1));
    if (ts.isStringLiteral(node)) add(kind, "string", node, JSON.stringify(`${node.text}X`));
    if (text === "true" || text === "false") add(kind, "flip", node, String(text === "false"));
    if (ts.isExpressionStatement(node)) add(kind, "drop", node, ";");
    if (ts.isParameter(node) && ts.isIdentifier(node.name) && text !== "this") {
      add("signature", "shift", node, `shifted, ${text}`);
    }
    const isDefinition = ts.isFunctionDeclaration(node) || ts.isMethodDeclaration(node) || ts.isClassDeclaration(node);
    if (
      (isDefinition || (ts.isVariableDeclaration(node) && kind === "module")) &&
      node.name &&
      ts.isIdentifier(node.name)
    ) {
      add("definition", "rename", node.name, `${node.name.text}Renamed`);
    }
    if (ts.isClassDeclaration(node)) add("definition", "override", node.getLastToken(), "toString() { return ''; } }");
    if (node.parent === source && ts.isFunctionDeclaration(node) && node.body) {
      add("definition", "shadow", node, `${text}\nfunction String() { return ''; }`);
      add("docstring", "comment", node, `// A comment.\n${text}`);
    }
    ts.forEachChild(node, (/** @type {any} */ child) => void visit(child, ts.isFunctionLike(node) ? "body" : kind));
    return undefined;
  }

  for (const statement of source.statements) visit(statement, "module");
  return edits;
}

process.stdout.write(JSON.stringify(process.argv.slice(3).flatMap(editsOf)));
