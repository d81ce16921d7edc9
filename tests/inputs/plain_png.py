"""A slow PNG decoder written from the specification, as a reference that shares no code with Pillow."""

import struct
import zlib

import numpy as np

_SAMPLES = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type


def colours_and_alpha(data):
    """Both from 0 to 1. The file must not be interlaced."""
    chunks, position = {}, 8
    while position < len(data):
        length, name = struct.unpack_from(">I4s", data, position)
        chunks[name] = chunks.get(name, b"") + data[position + 8 : position + 8 + length]
        position += length + 12
    width, height, depth, kind = struct.unpack_from(">IIBB", chunks[b"IHDR"])
    count = _SAMPLES[kind]
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, -1)
    bits = np.unpackbits(_unfiltered(rows, max(count * depth // 8, 1)), axis=1)[:, : width * count * depth]
    samples = bits.reshape(height, width, count, depth) @ 2 ** np.arange(depth)[::-1]

    clear = chunks.get(b"tRNS", b"")
    if kind == 3:
        palette = np.frombuffer(chunks[b"PLTE"], np.uint8).reshape(-1, 3)
        return palette[samples[..., 0]] / 255, np.frombuffer(clear.ljust(256, b"\xff"), np.uint8)[
            samples
        ] / 255
    shares = samples / (2**depth - 1)
    if kind in (4, 6):
        return shares[..., :-1], shares[..., -1:]
    return shares, (samples != np.frombuffer(clear, ">u2")).any(-1, keepdims=True) if clear else 1


def _unfiltered(rows, step):
    done = [[0] * (step + rows.shape[1] - 1)]
    for kind, *row in rows.tolist():
        line = [0] * step
        for index, value in enumerate(row):
            left, up, corner = line[index], done[-1][index + step], done[-1][index]
            _, _, paeth = min(
                (abs(left + up - corner - one), rank, one) for rank, one in enumerate((left, up, corner))
            )
            line.append((value + (0, left, up, (left + up) // 2, paeth)[kind]) % 256)
        done.append(line)
    return np.array(done, np.uint8)[1:, step:]
