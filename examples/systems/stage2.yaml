# yaml-language-server: $schema=../../schemas/system.schema.json
# On this board no bus keeps Linux from the enclaves' memory, or from gpio0. Stage-2 tables do.
format: 1
name: stage2
board: qemu-virt-stage2

linux:
  disable: [fw-cfg, virtio, pcie]    # each could reach the enclaves by DMA

enclaves:
  hello:
    source: ../enclaves/hello
    period: 250ms
    budget: 1ms
    memory: 32MiB    # twice the secure RAM of qemu-virt
    shared_memory: 16KiB
    devices: [gpio0]
    args: [Hello, from, ordinary, RAM]

  spin:
    source: ../enclaves/spin
    core: 1
    period: 10ms
    budget: 2ms
    memory: 64KiB
