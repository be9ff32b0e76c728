"""H.264 with each field in a packet of its own, as camcorders write it. No encoder at hand does."""

from fractions import Fraction

import av

from tests.sources.footage import HEIGHT, WIDTH, picture


def ue(value):
    """Exp-Golomb code."""
    bits = f"{value + 1:b}"
    return "0" * (len(bits) - 1) + bits


def padded(bits):
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8)


def unit(header, body):
    escaped = bytearray()
    for byte in body:
        if escaped[-2:] == b"\0\0" and byte <= 3:
            escaped.append(3)
        escaped.append(byte)
    return b"\0\0\0\1" + bytes([header]) + escaped


def parameter_sets():
    main_profile = f"{77:08b}{0:08b}{30:08b}" + ue(0)
    ordering = ue(0) + ue(2) + ue(1) + "0"
    size_in_fields = ue(WIDTH // 16 - 1) + ue(HEIGHT // 32 - 1) + "0010"
    timing = "1" + "0000" + f"1{1:032b}{50:032b}1" + "0000"
    sequence = main_profile + ordering + size_in_fields + timing + "1"
    picture_set = ue(0) * 2 + "00" + ue(0) * 3 + "000" + ue(0) * 3 + "000" + "1"
    return unit(0x67, padded(sequence)) + unit(0x68, padded(picture_set))


def field(luma, number, bottom):
    """One slice of uncompressed macroblocks. Each frame's top field is a key picture."""
    bits = ue(0) + ue(7) + ue(0) + "0000" + ("11" + "0" if bottom else "10" + ue(number % 2) + "00") + ue(0)
    body = b""
    for y in range(0, HEIGHT // 2, 16):
        for x in range(0, WIDTH, 16):
            body += padded(bits + ue(25)) + luma[bottom::2][y : y + 16, x : x + 16].tobytes() + b"\x80" * 128
            bits = ""
    return unit(0x61 if bottom else 0x65, body + b"\x80")


def write_field_coded(path, frames):
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_mux_stream("h264", width=WIDTH, height=HEIGHT)
        for half in range(2 * frames):
            number, bottom = divmod(half, 2)
            luma = picture(number)[..., 1].clip(16, 235)
            packet = av.Packet((b"" if bottom else parameter_sets()) + field(luma, number, bottom))
            packet.stream, packet.time_base = stream, Fraction(1, 50)
            packet.pts, packet.dts, packet.duration = half, half, 1
            container.mux(packet)
    return path
