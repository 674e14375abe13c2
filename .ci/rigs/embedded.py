"""Checks that each kernel of a program that cannot be run has code for every target.

The argument is the contents of the program's section for khal, which starts with the manifest.
"""

import json
import sys
from pathlib import Path

section = Path(sys.argv[1]).read_bytes()
manifest, _ = json.JSONDecoder().raw_decode(section.decode(errors="replace"))
targets: dict[str, set[str]] = {}
for shader in manifest["shaders"]:
    targets.setdefault(shader["kernel"], set()).add(shader["target"])
for_gpus = {kernel: found for kernel, found in targets.items() if found != {"cpu"}}
assert for_gpus, "there is no kernel"
assert all(found == {"cpu", "cuda", "spirv"} for found in for_gpus.values()), manifest["failures"]

SPIRV_MAGIC = (0x07230203).to_bytes(4, "little")
for target, mark in [("cuda", b"\n.target sm_"), ("spirv", SPIRV_MAGIC)]:
    expected = sum(shader["target"] == target for shader in manifest["shaders"])
    assert section.count(mark) >= expected, f"some code for {target} is missing"
print(f"{len(for_gpus)} kernels have PTX, SPIR-V and split code")
