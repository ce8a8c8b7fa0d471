"""Why Click ran tests, from a request of `click log --json`."""

from collections import Counter
from typing import Any


def causes(request: Any) -> dict[str, int]:
    """For each cause, the number of test files that it ran. A whole command counts as one."""
    found = Counter[str]()
    for group in request["groups"]:
        if group["decision"] == "ran":
            found[": ".join(filter(None, (group["reason"], group["detail"])))] += len(group["files"]) or 1
    return dict(found.most_common())
