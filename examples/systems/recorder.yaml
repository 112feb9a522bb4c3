# yaml-language-server: $schema=../../schemas/system.schema.json
format: 1
name: recorder
board: qemu-virt

enclaves:
  recorder:
    source: ../enclaves/recorder
    period: 10ms
    budget: 1ms
    memory: 96KiB
    shared_memory: 16KiB
    args: [/var/lib/recorder/readings]
    proxy:
      write: [/var/lib/recorder]
