// Tells the modules of installed packages from the project's own.
"use strict";

/** @param {string} file */
function isInstalled(file) {
  return /[\\/]node_modules[\\/]/.test(file);
}

module.exports = { isInstalled };
