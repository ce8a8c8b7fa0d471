"""Tells from its code whether a function keeps a table to itself, as a cache."""

from . import bytecode, monitoring, real
from .units import Code

__builtins__ = real.BUILTINS

# `+`, `-`, `+=` and `-=`.
_SUMS = (0, 10, 13, 23)
_LOOKUPS = {"local", "BINARY_SUBSCR", "CALL"}


def only_clears(code: Code, name: str) -> bool:
    if "clear" not in code.raw.co_names or not monitoring.IS_THERE:
        return False
    steps = bytecode.decode(code.raw)
    uses = [at for at, step in enumerate(steps) if step.argument == name and step.kind != "STORE_FAST"]
    return bool(uses) and all(steps[at + 1].argument == "clear" for at in uses)


def is_memo(code: Code) -> bool:
    """Whether it answers with what it has stored. One that counts, or tells a first time, keeps state."""
    if not monitoring.IS_THERE or _stores_what_it_is_given(code):
        return False
    steps, constants = bytecode.decode(code.raw), code.raw.co_consts
    answers = [steps[at - 1] for at, step in enumerate(steps) if step.kind == "RETURN_VALUE"]
    told = [step.argument for step in answers if step.kind == "constant"]
    told += [constants[step.argument] for step in steps if step.kind == "RETURN_CONST"]
    computed = {step.kind for step in answers if step.kind != "constant"}
    counts = any(step.kind == "BINARY_OP" and step.argument in _SUMS for step in steps)
    return bool(computed) and computed <= _LOOKUPS and not counts and all(one is None for one in told)


def _stores_what_it_is_given(code: Code) -> bool:
    if {"setdefault", "update"} & code.mentions:
        return True
    steps = bytecode.decode(code.raw)
    stored = (
        bytecode.operand(steps, at, 2)[0] for at, step in enumerate(steps) if step.kind == "STORE_SUBSCR"
    )
    parameters = code.raw.co_varnames[: code.raw.co_argcount + code.raw.co_kwonlyargcount]
    return any(one is not None and one[0] == "local" and one[1] in parameters for one in stored)
