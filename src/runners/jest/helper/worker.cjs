// In one of Jest's workers.
"use strict";

const { readFileSync } = require("node:fs");

const { LOADING, mark } = require("../../javascript/helper/engine.cjs");
const { takeBrief } = require("../../javascript/helper/workers.cjs");
const { followFiles } = require("./files.cjs");
const { onLoad } = require("./loading.cjs");

const brief = takeBrief(__filename);
if (brief) {
  const plan = JSON.parse(readFileSync(brief.plan, "utf8"));
  mark("work", LOADING);
  onLoad(followFiles(() => plan));
}
