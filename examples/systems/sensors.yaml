# yaml-language-server: $schema=../../schemas/system.schema.json
# The case study of Aion (Alder et al., CCS 2021): one enclave owns a sensor and a serial line, and
# two others use both through it.
format: 1
name: sensors
board: qemu-virt

x-worker: &worker
  source: ../enclaves/worker
  period: 1s
  deadline: 50ms
  budget: 1ms
  memory: 64KiB

enclaves:
  io:
    source: ../enclaves/io
    period: 10ms
    budget: 1ms
    memory: 64KiB
    devices: [gpio1, uart1]
    atomic: 200us

  a: {<<: *worker, args: [20]}
  b: {<<: *worker, args: [40]}

  notary:
    source: ../enclaves/notary
    core: 1
    period: 10ms
    budget: 4ms
    memory: 64KiB
    shared_memory: 16KiB
    attest: true
    args: [c0ffee]

channels:
  temperature: {kind: latest, senders: [io], receivers: [a, b], size: 1B}
  # Each sender has buffers of its own.
  output: {senders: [a, b], receivers: [io], size: 32B}

chains:
  warning: {path: [io, a, io], deadline: 1.1s}

variants:
  # `b` floods the queue, and keeps the core for as long as it can. `a` is none the slower.
  rogue:
    enclaves:
      b: {source: ../enclaves/rogue, period: 20ms, deadline: null, atomic: 500us}
