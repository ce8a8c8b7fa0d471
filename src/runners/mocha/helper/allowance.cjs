// A look at the memory can take longer than a file's tests, so all looks together get only a share of those.
"use strict";

const FREE_MILLISECONDS = 1000;
const SHARE = 0.15;

const { cpuUsage } = process;

class Allowance {
  #milliseconds = FREE_MILLISECONDS;

  get isSpent() {
    return this.#milliseconds < 0;
  }

  /** @param {number} milliseconds What a file's tests took, or would have taken. */
  earn(milliseconds) {
    this.#milliseconds += SHARE * milliseconds;
  }

  /**
   * @template T
   * @param {() => T} work
   */
  charge(work) {
    const before = cpuUsage();
    const result = work();
    const { user, system } = cpuUsage(before);
    this.#milliseconds -= (user + system) / 1000;
    return result;
  }
}

module.exports = { Allowance };
