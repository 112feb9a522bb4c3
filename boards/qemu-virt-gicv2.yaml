# yaml-language-server: $schema=../schemas/board.schema.json
# QEMU's `virt` machine with TrustZone, and with a GICv2.
format: 1
name: qemu-virt-gicv2
tested: emulated
cores: 2

timer: {frequency: 62.5MHz, interrupt: 29}

memory:
  firmware: {base: 0x0e000000, size: 1MiB}
  secure: {base: 0x0e100000, size: 15MiB}
  normal: {base: 0x40000000, size: 1GiB}

gic:
  version: 2
  distributor: 0x08000000
  cpu_interface: 0x08010000
  doorbell: 232

devices:
  uart0: {driver: pl011, base: 0x09000000, interrupt: 33, secure: false}
  uart1: {driver: pl011, base: 0x09040000, interrupt: 40, secure: true}
  gpio0: {driver: pl061, base: 0x09030000, interrupt: 39, secure: false}
  # Pin 0 powers the machine off, and pin 1 resets it.
  gpio1: {driver: pl061, base: 0x090b0000, interrupt: 32, secure: true, reserved_pins: [0, 1]}
secure_console: uart1

# The last two sectors of the secure flash.
vault: {driver: cfi-intel, base: 0x03f80000, sector_size: 256KiB}

firmware:
  platform: qemu
  # With the erratum that the Raspberry Pi 4's port turns on.
  options: {QEMU_USE_GIC_DRIVER: QEMU_GICV2, ERRATA_A72_859971: 1}
  flash_size: 64MiB
  fip_offset: 256KiB

linux:
  console: ttyAMA0
  device_tree: {base: 0x40000000, size: 1MiB}
  kernel_address: 0x60000000
  initramfs_address: 0x68000000
  minimum_share: 5%
  # Linux gives up on a core that takes 5 s to come online.
  longest_gap: 2s

# Measured by `ringmaster calibrate` on both GICs, with a margin; see docs/timing.md.
overheads:
  switch: 29us
  interrupt: 19us
  job_end: 34us
  preemption: 46us
  per_task: 500ns
  kernel_call: 21us
  linux_call: 6us
  minimum_budget: 50us

qemu: {machine: virt, cpu: cortex-a72, round: 20us}
yocto: {machine: ringmaster-qemu-virt-gicv2}
