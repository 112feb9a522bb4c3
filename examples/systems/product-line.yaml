# yaml-language-server: $schema=../../schemas/system.schema.json
# One controller, sold in four forms. `check` covers them all; build one with --variant.
format: 1
name: product-line
board: qemu-virt

linux:
  kernel_args: [loglevel=4]
  files:
    /etc/issue: files/issue

enclaves:
  control:
    source: ../enclaves/spin
    period: 10ms
    budget: 2ms
    memory: 64KiB

  status:
    source: ../enclaves/hello
    period: 250ms
    budget: 1ms
    memory: 64KiB
    shared_memory: 16KiB
    args: [Hello, from, the, secure, world]

  logger:
    source: ../enclaves/hello
    period: 500ms
    budget: 1ms
    memory: 64KiB
    shared_memory: 16KiB
    args: [all, is, well]
    proxy:
      after: [status]
      user: logger
      directory: /var/lib/logger
      stdout: /var/lib/logger/flight.log

# The description above is the product `base`. Each variant is merged over it.
variants:
  lite:
    board: qemu-virt-gicv2
    enclaves:
      logger: null
      control: {budget: 1ms}

  pro:
    linux:
      init: systemd
      packages: [dropbear]
    enclaves:
      control: {budget: 4ms, memory: 128KiB}
      gimbal:
        source: ../enclaves/spin
        core: 1
        rate: 200Hz
        budget: 1ms
        memory: 64KiB
        devices: [gpio1]

  certified:
    signed: true
