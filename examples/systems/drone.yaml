# yaml-language-server: $schema=../../schemas/system.schema.json
# A drone's companion computer. `make drone` adds the keys, a vehicle and a ground station, and
# attacks it in flight; see docs/case-studies.md.
format: 1
name: drone
board: qemu-virt

enclaves:
  planner:
    source: ../enclaves/drone/planner
    runtime: posix
    libraries: [mbedtls]
    core: 1
    period: 2ms
    budget: 1ms
    memory: 768KiB
    shared_memory: 128KiB
    devices: [uart1]    # MAVLink, to the autopilot
    args: [/dev/uart1]
    secrets: {KEY: planner.key}
    proxy:
      connect: [tcp/5760, tcp/5761]    # the radio, and the logger

  logger:
    source: ../enclaves/drone/logger
    runtime: posix
    libraries: [mbedtls]
    core: 1
    period: 10ms
    budget: 2ms
    memory: 640KiB
    shared_memory: 128KiB
    secrets: {KEY: logger.key, LOG_KEY: log.key}
    proxy:
      listen: [tcp/5761]
      directory: /var/lib/flights

variants:
  # Linux comes back after a crash.
  restarting:
    board: qemu-virt-stage2
    linux: {disable: [fw-cfg, virtio], watchdog: 3s, on_failure: restart}

  # Built, and never flown. The autopilot is on pins 12 and 13.
  pi4:
    board: raspberrypi4
    linux:
      # The radio is on USB, and the logs are on the card. A compromised Linux can use the last three
      # against the enclaves.
      accept_risk: [gpu-firmware, mailbox, pcie, sd-card]
      disable: [dma, wifi, ethernet, usb-c, camera, display, v3d, clocks, pins, watchdog, pmic, avs]
    enclaves:
      planner: {devices: [uart5], args: [/dev/uart5]}
