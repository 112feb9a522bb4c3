"""Linux is hostile from its first instruction."""

import re
import struct

from support import enclave, program

# A GICv3 never signals an interrupt that is active.
ACTIVATE_CORE_1S_TIMER = struct.pack(
    "<4I",
    0xD2A101A0,  # mov x0, #0x080d0000, core 1's private interrupts
    0x52A40001,  # mov w1, #1 << 29
    0xB9030001,  # str w1, [x0, #GICR_ISACTIVER0]
    0x17FFFFFF,  # b   back to the str
)


def test_linux_cannot_take_the_timer_of_a_core_that_is_still_starting(lab):
    punctual = enclave(program("punctual"), core=1, period="1ms", budget="100us", args=[1000])

    run = lab.boot({"a": punctual}, until="a exited", kernel=ACTIVATE_CORE_1S_TIMER)

    assert 0 <= int(re.search(r"a exited with status (-?\d+)", run.console)[1]) < 100
