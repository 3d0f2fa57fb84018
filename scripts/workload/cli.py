"""The make-workload command line."""

from __future__ import annotations

import argparse
import json
import math
import tempfile
from pathlib import Path

from common.capture_files import LINK_ETHERNET, write_pcap

from .chains import Chains
from .packets import interleave
from .scenario import START_SECONDS, Scenario
from .shapes import SHAPES


def positive_number(text: str) -> float:
    value = float(text)
    if not 0 < value < math.inf:
        raise argparse.ArgumentTypeError("must be a number greater than zero")
    return value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="make-workload",
        description="Write NAME.pcap, NAME.ca.pem and NAME.truth.json.",
    )
    parser.add_argument("workload", choices=SHAPES)
    parser.add_argument(
        "-d", "--directory", type=Path, default=Path(), help="where to write (default: here)"
    )
    parser.add_argument("--name", help="base name of the three files (default: the workload)")
    parser.add_argument(
        "--scale",
        type=positive_number,
        default=1.0,
        help="multiplies connections, hosts and bytes (default: 1)",
    )
    parser.add_argument(
        "--length",
        type=int,
        default=1,
        metavar="N",
        help="makes mixed N times as long, with the same hosts and rate (default: 1)",
    )
    parser.add_argument("--seed", type=int, default=1, help="(default: 1)")
    arguments = parser.parse_args()
    if arguments.length < 1:
        parser.error("--length must be 1 or more")
    if arguments.length > 1 and arguments.workload != "mixed":
        parser.error("--length applies only to mixed")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    name = arguments.name or arguments.workload
    directory: Path = arguments.directory
    directory.mkdir(parents=True, exist_ok=True)
    capture = directory / f"{name}.pcap"
    truth_file = directory / f"{name}.truth.json"
    truth_file.unlink(missing_ok=True)  # written last, so that it marks a finished workload

    with tempfile.TemporaryDirectory() as key_directory:
        chains = Chains(Path(key_directory), valid_at=START_SECONDS)
        scenario = Scenario(chains, arguments.seed, arguments.scale, arguments.length)
        flows = SHAPES[arguments.workload](scenario)
        with capture.open("wb", buffering=1 << 20) as output:
            packets = write_pcap(output, LINK_ETHERNET, interleave(flows))
        (directory / f"{name}.ca.pem").write_bytes(chains.authority.root.chain.read_bytes())

    size = capture.stat().st_size
    truth = {
        "workload": arguments.workload,
        "seed": arguments.seed,
        "scale": arguments.scale,
        "length": arguments.length,
        "packets": packets,
        "file_bytes": size,
        **scenario.truth.summary(),
    }
    truth_file.write_text(json.dumps(truth, indent=2) + "\n")
    print(f"{capture}: {size / 1e6:.1f} MB, {packets} packets, {truth['connections']} connections")
