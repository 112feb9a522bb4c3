# yaml-language-server: $schema=../../schemas/system.schema.json
# Tasks inside an enclave and inside Linux, as in RT-TEE (Wang et al., S&P 2022).
format: 1
name: hierarchical
board: qemu-virt

enclaves:
  autopilot:
    source: ../enclaves/autopilot
    period: 2ms
    budget: auto
    memory: 96KiB
    shared_memory: 16KiB
    tasks:
      rates: {rate: 200Hz, budget: 300us, locks: {state: 100us}}
      attitude: {rate: 50Hz, budget: 1ms, locks: {state: 200us}}
      navigation: {rate: 10Hz, budget: 4ms, locks: {state: 300us}}

  spin:
    source: ../enclaves/spin
    period: 50ms
    budget: 2ms
    memory: 64KiB

linux:
  reserve:
    - core: 1
      period: 5ms
      budget: auto
      tasks:
        camera: {rate: 30Hz, budget: 6ms}
        telemetry: {period: 100ms, budget: 10ms}
