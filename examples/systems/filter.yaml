# yaml-language-server: $schema=../../schemas/system.schema.json
# A Kalman filter in C++, with Eigen and the standard library.
format: 1
name: filter
board: qemu-virt

enclaves:
  filter:
    source: ../enclaves/filter
    runtime: posix
    libraries: [eigen]
    period: 10ms
    budget: 2ms
    memory: 768KiB
    shared_memory: 128KiB
