"""The captures that the benchmark reads, generated when they are missing."""

from __future__ import annotations

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .tools import EDITCAP, SCRIPTS

GENERATOR = SCRIPTS / "make-workload"


@dataclass(frozen=True)
class Recipe:
    shape: str
    scale: float = 1
    length: int = 1
    follows_scale: bool = True


RECIPES = {
    "mixed": Recipe("mixed"),
    "handshakes": Recipe("handshakes"),
    "varied": Recipe("varied"),
    "quic": Recipe("quic"),
    "open-flows": Recipe("open-flows"),
    "tiny-segments": Recipe("tiny-segments"),
    "gaps": Recipe("gaps"),
    "ten": Recipe("mixed", scale=0.00052, follows_scale=False),
    "mixed-x10": Recipe("mixed", scale=10),
    "mixed-long": Recipe("mixed", length=10),
}


@dataclass(frozen=True)
class Workload:
    capture: Path
    root: Path
    connections: int
    must_fail: int

    @property
    def megabytes(self) -> float:
        return self.capture.stat().st_size / 1e6


def prepare(file_name: str, directory: Path, scale: float) -> Workload:
    """`file_name` is the name of a recipe, with `.pcap` or `.pcapng`."""
    capture = directory / file_name
    pcap, truth_file = capture.with_suffix(".pcap"), capture.with_suffix(".truth.json")
    root = capture.with_suffix(".ca.pem")
    recipe = RECIPES[capture.stem]
    scale = recipe.scale * (scale if recipe.follows_scale else 1)

    def is_current() -> bool:
        if not all(path.exists() for path in (pcap, root, truth_file)):
            return False
        truth = json.loads(truth_file.read_text())
        found = [truth.get(key) for key in ("workload", "scale", "length", "file_bytes")]
        return found == [recipe.shape, scale, recipe.length, pcap.stat().st_size]

    if not is_current():
        print(f"generating {pcap}", file=sys.stderr)
        options = (f"--name={capture.stem}", f"--scale={scale}", f"--length={recipe.length}")
        command = (sys.executable, str(GENERATOR), recipe.shape, f"--directory={directory}")
        subprocess.run(command + options, stdout=sys.stderr, check=True)
    if not capture.exists() or capture.stat().st_mtime < pcap.stat().st_mtime:
        partial = capture.with_suffix(".partial")
        subprocess.run([EDITCAP.require(), "-F", "pcapng", pcap, partial], check=True)
        partial.replace(capture)
    truth = json.loads(truth_file.read_text())
    return Workload(capture, root, truth["connections"], truth["must_fail_ats"])
