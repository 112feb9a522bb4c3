# yaml-language-server: $schema=../../schemas/system.schema.json
# The secure OS has no driver for the PL031 calendar clock, so its owner drives it.
format: 1
name: own-driver
board: qemu-virt-stage2

linux:
  disable: [fw-cfg, virtio]    # the SMMU confines pcie, so Linux keeps that

enclaves:
  clock:
    source: ../enclaves/clock
    period: 10ms
    budget: 500us
    memory: 64KiB
    devices: [rtc]
    interrupts: [rtc]
    on_fault: restart

  chime:
    source: ../enclaves/chime
    core: 1
    period: 100ms
    budget: 1ms
    memory: 64KiB
    shared_memory: 16KiB

regions:
  ticks: {size: 4KiB, writers: [clock, chime]}
