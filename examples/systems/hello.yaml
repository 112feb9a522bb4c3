# yaml-language-server: $schema=../../schemas/system.schema.json
format: 1
name: hello
board: qemu-virt

enclaves:
  hello:
    source: ../enclaves/hello
    period: 250ms
    budget: 1ms
    memory: 64KiB
    shared_memory: 16KiB
    args: [Hello, from, the, secure, world]

  # Its shorter period gives it the higher priority, so only its budget lets anything else run.
  spin:
    source: ../enclaves/spin
    period: 10ms
    budget: 2ms
    memory: 64KiB
