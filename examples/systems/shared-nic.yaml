# yaml-language-server: $schema=../../schemas/system.schema.json
# One network card for both worlds, and remote recovery through it. docs/networks.md explains it.
format: 1
name: shared-nic
board: qemu-virt-stage2

networks:
  lan:
    device: eth0
    period: 2ms
    budget: auto
    address: 10.0.2.20/24
    gateway: 10.0.2.2
    clients:
      valve: {ports: [udp/5000], frames: 1}
      manager: {ports: [tcp/4433], frames: 2, may: [cut-linux]}
    linux: {frames: 12}

enclaves:
  valve:
    source: ../enclaves/valve
    period: 5ms
    budget: 300us
    memory: 32KiB

  manager:
    source: ../enclaves/manager
    include_paths: [../enclaves/tls-keys]
    runtime: posix
    libraries: [mbedtls]
    core: 1
    period: 10ms
    budget: 5ms
    memory: 1536KiB
    attest: true
    may: [restart-linux]

chains:
  command: {path: [lan, valve, lan], deadline: 15ms}

linux:
  disable: [fw-cfg, virtio]
  on_failure: restart
  services:
    dhcp: {command: [udhcpc, -f, -i, eth0]}
