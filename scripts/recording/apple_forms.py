"""The demo recording as Apple's tools and pymobiledevice3 would have saved it.

The layouts follow bsd/net/pktap.h in xnu and pcap/pcap-ng.h in Apple's libpcap.
"""

from __future__ import annotations

import ipaddress
import struct
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from common import capture_files as files
from common.capture_files import LINK_ETHERNET, LINK_NULL, Packet, uint32

from .demo_scenario import CELLULAR_HOSTS
from .model import Expected, Process, Scenario
from .network import CLIENT_ADDRESSES

RESOLVER = Process("mDNSResponder", 188)
NAME_LIMIT = 16
ETHERNET_HEADER_SIZE = 14
TCP = 6
AF_INET, DARWIN_AF_INET6 = 2, 30
DLT_RAW = 12
IFT_ETHER, IFT_CELLULAR = 0x06, 0xFF
INBOUND, OUTBOUND, DELEGATED, VERSION_2 = 0x1, 0x2, 0x4, 0x0008_0000

PKTAP_V1 = struct.Struct("<III24sIIIIi17sxHIHHi17s3xIIII16s16s")
PKTAP_V2 = struct.Struct("<6B5HIIIiiI")
PROCESS_BLOCK = 0x8000_0001
PROCESS_OPTION, SERVICE_CLASS_OPTION, EFFECTIVE_PROCESS_OPTION = 0x8001, 0x8002, 0x8003


@dataclass(frozen=True)
class DevicePacket:
    """A packet, with what a device's kernel knows about it."""

    microseconds: int
    link_header: bytes
    """Empty on the cellular interface."""
    ip: bytes
    family: int
    protocol: int
    direction: int
    process: Process
    effective: Process | None

    @property
    def interface(self) -> bytes:
        return b"en0" if self.link_header else b"pdp_ip0"

    @property
    def interface_type(self) -> int:
        return IFT_ETHER if self.link_header else IFT_CELLULAR

    @property
    def pktap_link_type(self) -> int:
        return LINK_ETHERNET if self.link_header else DLT_RAW

    @property
    def pktap_flags(self) -> int:
        return self.direction | (DELEGATED if self.effective else 0)

    def behind(self, header: bytes) -> Packet:
        return Packet(self.microseconds, header + self.link_header + self.ip)


def on_device(packets: Iterable[Packet], scenario: Scenario) -> Iterator[DevicePacket]:
    """Each TCP connection takes the processes of the next visit; the rest is DNS."""
    clients = {ipaddress.ip_address(address).packed for address in CLIENT_ADDRESSES}
    visits = iter(scenario.visits)
    connections: dict[tuple[bytes, bytes], Expected] = {}
    for time, frame in packets:
        link_header, ip = frame[:ETHERNET_HEADER_SIZE], frame[ETHERNET_HEADER_SIZE:]
        if ip[0] >> 4 == 4:
            family, protocol, transport = AF_INET, ip[9], ip[(ip[0] & 0xF) * 4 :]
            source, destination = ip[12:16], ip[16:20]
        else:
            family, protocol, transport = DARWIN_AF_INET6, ip[6], ip[40:]
            source, destination = ip[8:24], ip[24:40]
        direction = OUTBOUND if source in clients else INBOUND
        process, effective = RESOLVER, None
        if protocol == TCP:
            key = (
                (destination, transport[:2]) if direction == OUTBOUND else (source, transport[2:4])
            )
            if key not in connections:
                connections[key] = next(visits).expected
            connection = connections[key]
            assert connection.process, "every visit of the demo names its process"
            process, effective = connection.process, connection.effective_process
            if connection.host in CELLULAR_HOSTS:
                link_header = b""
        yield DevicePacket(time, link_header, ip, family, protocol, direction, process, effective)


def pktap_v1(packets: Sequence[DevicePacket]) -> bytes:
    def header(packet: DevicePacket) -> bytes:
        process, effective = packet.process, packet.effective
        return PKTAP_V1.pack(
            *(PKTAP_V1.size, 1, packet.pktap_link_type, packet.interface, packet.pktap_flags),
            *(packet.family, len(packet.link_header), 0),
            *(process.pid, cut(process).name.encode(), 0, 0, packet.interface_type, 0),
            *((effective.pid, cut(effective).name.encode()) if effective else (-1, b"")),
            *(0, packet.protocol, *divmod(packet.microseconds, 1_000_000)),
            *(uuid_of(process), uuid_of(effective) if effective else b""),
        )

    return files.pcap(258, (packet.behind(header(packet)) for packet in packets))


def pktap_v2(packets: Sequence[DevicePacket]) -> bytes:
    def header(packet: DevicePacket) -> bytes:
        process, effective = packet.process, packet.effective
        items = (
            uuid_of(process),
            uuid_of(effective) if effective else b"",
            packet.interface + b"\0",
            cut(process).name.encode() + b"\0",
            cut(effective).name.encode() + b"\0" if effective else b"",
        )
        offsets, tail = [], b""
        for item in items:
            offsets.append(PKTAP_V2.size + len(tail) if item else 0)
            tail += item
        fixed = PKTAP_V2.pack(
            *(PKTAP_V2.size + len(tail), *offsets, packet.pktap_link_type),
            *(len(packet.link_header), 0, packet.interface_type, packet.protocol, packet.family),
            *(0, 0, process.pid, effective.pid if effective else 0, packet.pktap_flags | VERSION_2),
        )
        return fixed + tail

    return files.pcap(149, (packet.behind(header(packet)) for packet in packets))


def process_blocks(packets: Sequence[DevicePacket]) -> bytes:
    """Interfaces and processes are each described just before their first packet."""
    blocks = [files.section_block({})]
    interfaces: list[bytes] = []
    processes: list[Process] = []

    def number_of(process: Process) -> bytes:
        if process not in processes:
            processes.append(process)
            options = {2: process.name.encode(), 4: uuid_of(process)}
            blocks.append(files.block(PROCESS_BLOCK, uint32(process.pid), options))
        return uint32(processes.index(process))

    for packet in packets:
        if packet.interface not in interfaces:
            interfaces.append(packet.interface)
            link_type = LINK_ETHERNET if packet.link_header else LINK_NULL
            blocks.append(files.interface_block(link_type, {2: packet.interface}))
        options = {PROCESS_OPTION: number_of(packet.process)}
        if packet.effective:
            options[EFFECTIVE_PROCESS_OPTION] = number_of(packet.effective)
        options |= {2: uint32(packet.direction), SERVICE_CLASS_OPTION: uint32(0)}
        frame = packet.behind(b"" if packet.link_header else uint32(packet.family))
        blocks.append(files.packet_block(interfaces.index(packet.interface), frame, options))
    return b"".join(blocks)


def pymobiledevice3(packets: Sequence[DevicePacket]) -> bytes:
    invented_header = b"\xbe\xef" * 6 + b"\x08\x00"  # says IPv4 even before an IPv6 packet
    blocks = [
        files.section_block({4: b"pymobiledevice3"}),
        files.interface_block(LINK_ETHERNET, {}),
    ]
    for packet in packets:
        process, effective = cut(packet.process), cut(packet.effective or Process("", 0))
        comment = (
            f"PID: {process.pid}, ProcName: {process.name}, "
            f"EPID: {effective.pid}, EProcName: {effective.name}, SVC: 0"
        )
        frame = packet.behind(b"" if packet.link_header else invented_header)
        blocks.append(files.packet_block(0, frame, {1: comment.encode()}))
    return b"".join(blocks)


def cut(process: Process) -> Process:
    return replace(process, name=process.name[:NAME_LIMIT])


def uuid_of(process: Process) -> bytes:
    return uuid.uuid5(uuid.NAMESPACE_OID, process.name).bytes


@dataclass(frozen=True)
class Form:
    file: str
    description: str
    write: Callable[[Sequence[DevicePacket]], bytes]
    cuts_names: bool = True

    def expected(self, connection: Expected) -> Expected:
        if self.cuts_names and connection.process:
            return replace(connection, process=cut(connection.process))
        return connection


PKTAP_V2_FILE = "apple/pktap-v2.pcap"
FORMS = (
    Form("apple/pktap-v1.pcap", "behind version 1 PKTAP headers", pktap_v1),
    Form(PKTAP_V2_FILE, "behind version 2 PKTAP headers", pktap_v2),
    Form("apple/process-blocks.pcapng", "with process blocks", process_blocks, cuts_names=False),
    Form("apple/pymobiledevice3.pcapng", "with pymobiledevice3's comments", pymobiledevice3),
)
