# yaml-language-server: $schema=../../schemas/system.schema.json
format: 1
name: posix
board: qemu-virt

enclaves:
  primes:
    source: ../enclaves/primes
    runtime: posix
    period: 10ms
    budget: 2ms
    memory: 256KiB
    shared_memory: 128KiB
    args: ["10000"]
