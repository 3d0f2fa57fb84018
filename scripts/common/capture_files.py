"""Just enough of pcap and pcapng, little-endian."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterable, Iterator, Mapping
from typing import BinaryIO, NamedTuple

LINK_NULL, LINK_ETHERNET = 0, 1
SNAPSHOT_LENGTH = 262_144
PCAP_MAGIC = 0xA1B2C3D4
PCAP_HEADER = struct.Struct("<IHHiIII")
PCAP_RECORD = struct.Struct("<IIII")

Options = Mapping[int, bytes]


class Packet(NamedTuple):
    microseconds: int
    data: bytes


def read_pcap(contents: bytes) -> Iterator[Packet]:
    if PCAP_HEADER.unpack_from(contents)[0] != PCAP_MAGIC:
        raise ValueError("the capture is not little-endian pcap")
    offset = PCAP_HEADER.size
    while offset < len(contents):
        seconds, fraction, length, _ = PCAP_RECORD.unpack_from(contents, offset)
        offset += PCAP_RECORD.size + length
        yield Packet(seconds * 1_000_000 + fraction, contents[offset - length : offset])


def write_pcap(output: BinaryIO, link_type: int, packets: Iterable[tuple[int, bytes]]) -> int:
    """Returns the number of packets."""
    count = 0
    output.write(PCAP_HEADER.pack(PCAP_MAGIC, 2, 4, 0, 0, SNAPSHOT_LENGTH, link_type))
    for time, data in packets:
        output.write(PCAP_RECORD.pack(*divmod(time, 1_000_000), len(data), len(data)) + data)
        count += 1
    return count


def pcap(link_type: int, packets: Iterable[Packet]) -> bytes:
    output = io.BytesIO()
    write_pcap(output, link_type, packets)
    return output.getvalue()


def plain_pcapng(packets: Iterable[Packet], keylog: bytes = b"") -> bytes:
    blocks = [section_block({}), interface_block(LINK_ETHERNET, {})]
    if keylog:
        blocks.append(block(10, struct.pack("<II", 0x544C534B, len(keylog)) + keylog, {}))
    return b"".join(blocks + [packet_block(0, packet, {}) for packet in packets])


def section_block(options: Options) -> bytes:
    return block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1), options)


def interface_block(link_type: int, options: Options) -> bytes:
    return block(1, struct.pack("<HxxI", link_type, SNAPSHOT_LENGTH), options)


def packet_block(interface: int, packet: Packet, options: Options) -> bytes:
    time, data = packet
    header = struct.pack("<5I", interface, *divmod(time, 1 << 32), len(data), len(data))
    return block(6, header + data, options)


def block(block_type: int, fields: bytes, options: Options) -> bytes:
    body = padded(fields)
    for code, value in options.items():
        body += struct.pack("<HH", code, len(value)) + padded(value)
    if options:
        body += bytes(4)
    length = uint32(len(body) + 12)
    return uint32(block_type) + length + body + length


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def uint32(value: int) -> bytes:
    return struct.pack("<I", value)
