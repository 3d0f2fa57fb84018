"""The record-captures command line: record, convert, confirm, and only then replace the files."""

from __future__ import annotations

import argparse
import json
import os
import plistlib
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from common.capture_files import plain_pcapng, read_pcap

from . import apple_forms, demo_scenario, protocol_scenarios, rule_scenarios, tshark
from .leaves import new_authority
from .model import TRUST_ROOT, Case, RecordingError, Scenario
from .network import ENVIRONMENT, private_network
from .servers import Servers

PACKAGES = {
    "aiosmtpd": "python3-aiosmtpd",
    "curl": "curl",
    "dnsmasq": "dnsmasq-base",
    "ethtool": "ethtool",
    "gnutls-serv": "gnutls-bin",
    "gtlsclient": "ngtcp2-client",
    "gtlsserver": "ngtcp2-server",
    "ip": "iproute2",
    "microsocks": "microsocks",
    "nginx": "nginx",
    "openssl": "openssl",
    "tcpdump": "tcpdump",
    "tinyproxy": "tinyproxy-bin",
    "tshark": "tshark",
    "twistd3": "python3-twisted",
}
"""The Debian package of each command."""


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="record-captures",
        description="Record every test capture under a new root, and write manifest.json.",
    )
    default = Path(__file__).resolve().parents[2] / "captures"
    parser.add_argument("directory", nargs="?", type=Path, default=default, help="(captures/)")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the namespaces are removed
    try:
        check_machine()
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as staging:
            cases = record_all(Path(scratch), Path(staging))
            confirm_all(cases, Path(staging))
            manifest = json.dumps([case.manifest_entry() for case in cases], indent=2)
            (Path(staging) / "manifest.json").write_text(manifest + "\n")
            publish(Path(staging), arguments.directory)
    except (RecordingError, OSError, ValueError, subprocess.SubprocessError) as error:
        sys.exit(f"record-captures: {error}")


def check_machine() -> None:
    if sys.platform != "linux" or os.geteuid() != 0:
        raise RecordingError("network namespaces need Linux and root")
    path = ENVIRONMENT["PATH"]
    missing = [package for tool, package in PACKAGES.items() if not shutil.which(tool, path=path)]
    if missing:
        raise RecordingError(f"first run: apt-get install {' '.join(missing)}")


def record_all(scratch: Path, output: Path) -> list[Case]:
    """Private keys stay in `scratch`; only what is named here reaches `output`."""
    authority = new_authority(scratch)
    for directory in (scratch, output):
        shutil.copyfile(authority.root.chain, directory / "ca.pem")
    servers = Servers(authority, scratch)
    demo = demo_scenario.scenario(servers)
    others = [*rule_scenarios.scenarios(servers), *protocol_scenarios.scenarios(servers)]

    with private_network(scratch) as network:
        for scenario in (demo, *others):
            print(f"recording {scenario.name}", file=sys.stderr)
            folder = scratch if scenario is demo else output
            network.record(scenario, folder / f"{scenario.name}.pcap")
            for name, contents in scenario.plists.items():
                (output / name).write_bytes(plistlib.dumps(dict(contents), sort_keys=False))
    for keylog in scratch.glob("*.keylog"):
        shutil.copyfile(keylog, output / keylog.name)

    cases = {scenario.name: scenario.case(f"{scenario.name}.pcap") for scenario in others}
    return [
        *cases.values(),
        embed_secrets(cases["tls13"], output),
        *(without_secrets(cases[name]) for name in ("tls13", "quic")),
        *write_demo(demo, scratch / "demo.pcap", output),
    ]


def embed_secrets(case: Case, output: Path) -> Case:
    name = f"{case.name}-secrets"
    packets = read_pcap((output / case.file).read_bytes())
    keylog = (output / f"{case.name}.keylog").read_bytes()
    (output / f"{name}.pcapng").write_bytes(plain_pcapng(packets, keylog))
    about = f"The packets of {case.file} with their secrets in a pcapng block."
    return Case(name, f"{name}.pcapng", TRUST_ROOT, about, case.connections)


def without_secrets(case: Case) -> Case:
    about = f"Without its key log, {case.file} shows versions and suites but no certificate."
    connections = [connection.without_secrets() for connection in case.connections]
    return Case(f"{case.name}-without-keylog", case.file, TRUST_ROOT, about, connections)


def write_demo(demo: Scenario, recording: Path, output: Path) -> Iterator[Case]:
    packets = list(read_pcap(recording.read_bytes()))
    case = demo.case("demo.pcapng")
    (output / case.file).write_bytes(plain_pcapng(packets))
    anonymous = [replace(each, process=None, effective_process=None) for each in case.connections]
    yield replace(case, connections=anonymous)

    device_packets = list(apple_forms.on_device(packets, demo))
    for form in apple_forms.FORMS:
        path = output / form.file
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(form.write(device_packets))
        connections = [form.expected(connection) for connection in case.connections]
        yield Case(path.stem, form.file, case.options, f"The demo {form.description}.", connections)


def confirm_all(cases: list[Case], directory: Path) -> None:
    for case in cases:
        if case.file == apple_forms.PKTAP_V2_FILE:
            print(f"not confirmed: {case.name}, which tshark cannot read", file=sys.stderr)
        else:
            tshark.confirm(case, directory)
            print(f"tshark confirms {case.name}", file=sys.stderr)


def publish(staging: Path, directory: Path) -> None:
    for source in staging.rglob("*.*"):
        target = directory / source.relative_to(staging)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
