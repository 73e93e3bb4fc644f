"""Lists stay within `max_memory_bytes`, and a lack of memory is an exception."""

import subprocess
import sys

import pytest
from conftest import require

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

# Half of the pixels are set, and no two share an edge.
CHECKERBOARD = """
import resource, sys, numpy as np, pixgraph

def mebibytes(field):
    [line] = (line for line in open("/proc/self/status") if line.startswith(field))
    return int(line.split()[1]) >> 10

node, device = sys.argv[1:]
text = 'Pipeline(inputs: {"a": Image()}, nodes: {"out": %s}, outputs: ["out"])' % node
board = np.tile(np.eye(2, dtype="u1"), (3000, 3000))
"""

LIMITED = """
pipeline = pixgraph.loads(text, device, max_memory_bytes=100 << 20)
pipeline.run(board[:4, :4])
before = mebibytes("VmHWM")
try:
    pipeline.run(board)
except pixgraph.InputError as error:
    print(error)
print(mebibytes("VmHWM") - before, len(pipeline.run(board[:4, :4])["out"]))
"""

STARVED = """
pipeline = pixgraph.loads(text, device)
pipeline.run(board[:600, :600])
room = (mebibytes("VmSize") + 200) << 20
resource.setrlimit(resource.RLIMIT_AS, (room, room))
try:
    pipeline.run(board)
except pixgraph.DeviceError as error:
    print(error)
print(len(pipeline.run(board[:4, :4])["out"]))
"""

each_list = pytest.mark.parametrize("node", ['Components("a", connectivity: 4)', 'Points("a")'])
each_device = pytest.mark.parametrize("device", ["cpu", "reference", "opencl"])


def words_of(script, node, device):
    command = [sys.executable, "-c", CHECKERBOARD + script, node, require(device)]
    return subprocess.check_output(command, text=True, timeout=600).split()


@each_list
@each_device
def test_a_list_past_the_limit_is_refused_within_it(node, device):
    *message, growth, items = words_of(LIMITED, node, device)
    assert "`max-memory-bytes`" in message and items == "8"
    # A driver for the processor also has its copy of the input, and compiles kernels.
    assert int(growth) <= (110 if device != "opencl" else 250)


@each_list
@each_device
def test_a_list_that_the_system_has_no_memory_for_is_an_error(node, device):
    *message, items = words_of(STARVED, node, device)
    assert "out of memory" in " ".join(message) and items == "8"
