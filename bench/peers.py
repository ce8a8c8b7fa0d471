#!/usr/bin/env python3
"""Click beside Turborepo, `vp run`, pytest-testmon and the bare command, offline, in one run.

It needs Linux, and exits with 1 if Click gave a stale pass.
"""

import sys
import tempfile
from pathlib import Path

from harness import arguments, go_offline, positive
from peer_study import changes, conversation, overhead, speed, tools

PARTS = ("reuse", "changes", "first-run", "short-suite", "conversation")


def main() -> None:
    parser = arguments(__doc__, rounds=11)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to measure")
    parser.add_argument("--suite-rounds", type=positive, default=3, help="timed runs of each real suite")
    parser.add_argument("--conversations", type=positive, default=4, help="with Click, and as many without")
    parser.add_argument("--seconds", type=float, default=10, help="of CPU work a module, in a conversation")
    args = parser.parse_args()

    installed = tools.install(args.click)
    with tempfile.TemporaryDirectory(prefix="click-bench-") as folder:
        suites = overhead.fetch(Path(folder)) if "first-run" in args.only else {}
        hosts = conversation.install() if "conversation" in args.only else None
        go_offline()
        if "reuse" in args.only:
            speed.report_peers(installed, args.rounds)
            speed.report_huge(installed, args.rounds)
        stale_passes = changes.report(installed) if "changes" in args.only else 0
        if suites:
            overhead.report_first_runs(args.click, suites, args.suite_rounds)
        if "short-suite" in args.only:
            overhead.report_short_suite(installed, args.rounds)
        if hosts:
            conversation.report(args.click, hosts, args.seconds, args.conversations)
    sys.exit(stale_passes > 0)


if __name__ == "__main__":
    main()
