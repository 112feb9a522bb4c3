# yaml-language-server: $schema=../../schemas/system.schema.json
# Two enclaves and Linux share one bus, as in RT-TEE (Wang et al., S&P 2022).
format: 1
name: shared-bus
board: qemu-virt

x-client: &client
  source: ../enclaves/bus-client
  budget: 500us
  memory: 64KiB
  shared_memory: 16KiB

enclaves:
  flight: {<<: *client, period: 10ms}
  payload: {<<: *client, period: 20ms}

buses:
  # A parallel bus on QEMU's secure PL061. Pins 2 and 3 select a chip, and pins 4 to 7 carry data.
  # Bits 9 to 2 of an offset choose the pins that it reaches.
  pins:
    device: gpio1
    period: 2ms
    budget: 400us
    setup:
      - {write: 0x400, value: 0xfc}  # all six are outputs
    templates:
      drive:
        limit: 60us
        steps:
          # Data first, or the chip would see the last client's.
          - {write: 0x3c0, put: data, mask: 0xf0}
          - {write: 0x030, put: select, mask: 0x0c}
          - {delay: 5us}
          - {read: 0x3c0, mask: 0xf0}
        cleanup:
          - {write: 0x030, value: 0}
    clients:
      # Chip 1 is the motor, which must never get more than 12.
      flight: {priority: 2, allow: {drive: {selects: [1], max: 12}}}
      payload: {priority: 1, allow: {drive: {selects: [2]}}}
    linux:
      allow: {drive: {selects: [3], max: 7}}
