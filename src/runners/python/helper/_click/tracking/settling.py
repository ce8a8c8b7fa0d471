"""Gives each member a text that covers all that it refers to, through any circles (Tarjan's algorithm)."""

from . import real
from .values import Member

__builtins__ = real.BUILTINS


def settle(members: "list[Member]") -> None:
    numbers: dict[Member, int] = {}
    lowest: dict[Member, int] = {}
    open_members: list[Member] = []
    for root in members:
        if not root.edges:
            root.text = real.digest(f"{root.label} {root.own}")
    for root in members:
        path = [] if root.text else [(root, iter(root.edges))]
        while path:
            member, edges = path[-1]
            if member not in numbers:
                numbers[member] = lowest[member] = len(numbers)
                open_members.append(member)
            for edge in edges:
                if edge.text:
                    continue
                if edge not in numbers:
                    path.append((edge, iter(edge.edges)))
                    break
                lowest[member] = min(lowest[member], numbers[edge])
            else:
                path.pop()
                if path:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[member])
                if lowest[member] == numbers[member]:
                    circle = [open_members.pop()]
                    while circle[-1] is not member:
                        circle.append(open_members.pop())
                    _settle_circle(circle)


def _settle_circle(circle: "list[Member]") -> None:
    reached = {edge for member in circle for edge in member.edges}
    own = sorted(f"{member.label} {member.own}" for member in circle)
    text = real.digest(" ".join([*own, *sorted(edge.text for edge in reached if edge.text)]))
    opaque = frozenset().union(*(member.opaque for member in (*reached, *circle) if member.opaque))
    for member in circle:
        member.text, member.opaque = text, opaque
