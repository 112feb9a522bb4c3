# yaml-language-server: $schema=../../schemas/system.schema.json
# A PID loop that balances a simulated pendulum. `make pendulum` attacks it; see docs/case-studies.md.
format: 1
name: pendulum
board: qemu-virt

enclaves:
  balance:
    source: ../enclaves/pendulum
    runtime: posix
    rate: 100Hz
    budget: 2ms
    memory: 192KiB
    shared_memory: 32KiB
    env:
      # The program is ordinary C, and prints as it goes. This bounds each wait for Linux.
      RINGMASTER_TIMEOUT_US: "500"

variants:
  # Built, and never run on the board. Linux keeps its console, and nothing that does harm.
  pi4:
    board: raspberrypi4
    linux:
      accept_risk: [gpu-firmware]
      disable: [mailbox, dma, sd-card, wifi, ethernet, pcie, usb-c, camera, display, v3d,
                clocks, pins, watchdog, pmic, avs]
  # Drilled in QEMU, and never run on the board. The GICv3 is the one bus master that Linux must keep.
  imx8mp:
    board: imx8mp-evk
    linux:
      accept_risk: [gic]
      disable: [clocks, pins, gpio, power, pmic, usb-power, watchdog, fuses, sd-card, emmc, dma,
                ethernet, usb-pcie, crypto, audio, media, accelerators, interconnect]
