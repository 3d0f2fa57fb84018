"""Counts allocations and instructions, which hold still on a busy machine where times do not.

Each cost is the difference between a short and a long capture with the same chains, so that
start-up and the work done once per certificate cancel out.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from common.capture_files import LINK_ETHERNET, pcap, read_pcap

from .cli import BUILD, print_table
from .sections import Row, Target
from .tools import VALGRIND, BenchError
from .workloads import GENERATOR


class Cost(NamedTuple):
    allocations: float
    instructions: float


# About 15% above the measured costs, which vary with the compiler and the C library.
BUDGETS = {
    "packet of a judged connection": Cost(0.01, 1_030),
    "packet of mixed": Cost(0.12, 1_650),
    "packet of quic": Cost(6.5, 18_300),
}
REPEATS = 50_000


def main() -> None:
    atscap = Path(sys.argv[1]) if len(sys.argv) > 1 else BUILD / "release/atscap"
    try:
        with tempfile.TemporaryDirectory() as folder:
            table = list(rows(atscap, Path(folder)))
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"check-costs: {error}")
    print_table(table)
    if any(row["Result"] != "met" for row in table):
        sys.exit("check-costs: over budget; profile it, or raise BUDGETS with the reason")


def rows(atscap: Path, folder: Path) -> Iterator[Row]:
    # valgrind cannot read the debug information that Swift writes.
    stripped = folder / "atscap"
    subprocess.run(["strip", "-g", "-o", stripped, atscap], check=True)
    short = generate(folder, "mixed", 0.02)
    pairs = {
        "packet of a judged connection": (short, with_bulk_data(short)),
        "packet of mixed": (short, generate(folder, "mixed", 0.02, length=3)),
        "packet of quic": (generate(folder, "quic", 0.01), generate(folder, "quic", 0.03)),
    }
    for name, budget in BUDGETS.items():
        (few, before), (many, after) = (count(stripped, capture) for capture in pairs[name])
        for unit, limit, less, more in zip(Cost._fields, budget, before, after, strict=True):
            cost = (more - less) / (many - few)
            yield {"Cost": f"{unit} per {name}", "Count": f"{cost:,.2f}"} | Target(limit).cells(
                cost
            )


def generate(folder: Path, shape: str, scale: float, length: int = 1) -> Path:
    name = f"{shape}-{round(scale * 100)}-{length}"
    options = (f"--scale={scale}", f"--length={length}", f"--name={name}")
    command = (sys.executable, str(GENERATOR), shape, f"--directory={folder}", *options)
    subprocess.run(command, capture_output=True, check=True)
    return folder / f"{name}.pcap"


def with_bulk_data(capture: Path) -> Path:
    """A copy in which a packet from the middle of a download is repeated many times."""
    packets = list(read_pcap(capture.read_bytes()))
    full_segments: Counter[bytes] = Counter()
    for index, (_, frame) in enumerate(packets):
        if len(frame) > 1400 and frame[12:14] == b"\x08\x00":
            flow = frame[26:38]  # IPv4 addresses and ports
            full_segments[flow] += 1
            if full_segments[flow] == 20:
                packets[index:index] = [packets[index]] * REPEATS
                break
    copy = capture.with_stem("bulk")
    copy.write_bytes(pcap(LINK_ETHERNET, packets))
    copy.with_suffix(".ca.pem").write_bytes(capture.with_suffix(".ca.pem").read_bytes())
    return copy


def count(atscap: Path, capture: Path) -> tuple[int, Cost]:
    """The number of packets, and what reading them costs."""

    def total(tool: tuple[str, ...], pattern: str) -> tuple[int, int]:
        options = ("--ca-file", str(capture.with_suffix(".ca.pem")), "--format", "json")
        command = (VALGRIND.require(), *tool, str(atscap), "read", str(capture), *options)
        result = subprocess.run(command, capture_output=True, text=True)
        found = re.search(pattern, result.stderr)
        if result.returncode > 1 or not found:
            raise BenchError(f"{' '.join(command)} failed:\n{result.stderr}")
        return json.loads(result.stdout)["summary"]["packets"], int(found[1].replace(",", ""))

    packets, allocations = total(("--undef-value-errors=no",), r"heap usage: ([\d,]+) allocs")
    cachegrind = ("--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null")
    return packets, Cost(allocations, total(cachegrind, r"I +refs: +([\d,]+)")[1])
