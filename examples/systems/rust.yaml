# yaml-language-server: $schema=../../schemas/system.schema.json
format: 1
name: rust
board: qemu-virt

enclaves:
  governor:
    source: ../enclaves/governor
    period: 10ms
    budget: 1ms
    memory: 128KiB
    shared_memory: 32KiB
    on_fault: restart
