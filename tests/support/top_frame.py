"""Reads the frame that `top` prints to a pipe."""

import re


def tables(text):
    """The ports and the workloads, each as {name: {heading: cell}}."""
    def rows(table):
        lines = [re.split("  +", line) for line in table.splitlines()[1:]]
        return {row[0]: dict(zip(lines[0], row, strict=True)) for row in lines[1:]}

    ports, workloads = text.split("\n\n")
    return rows(ports), rows(workloads)
