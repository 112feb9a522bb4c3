# yaml-language-server: $schema=../../schemas/system.schema.json
# An infusion pump that recovers. A hang in its loop stops the motor within a bound, and it goes on
# dosing while Linux restarts. The tutorial's second part goes through it.
format: 1
name: pump
board: qemu-virt-stage2

linux:
  disable: [fw-cfg, virtio]    # nothing could stop their DMA at a restart
  watchdog: 3s
  on_failure: restart
  files: {/usr/bin/pump-display: files/pump-display}
  services:
    display: {command: [/usr/bin/pump-display, /var/lib/pump/log]}

enclaves:
  dosing:
    source: ../enclaves/infusion/dosing
    core: 1
    rate: 1kHz
    budget: 100us
    memory: 32KiB
    devices: [gpio1]
    safe_state:
      gpio1: {low: [2, 3]}    # the motor's enable and step lines
    watchdog: 3ms
    start_timeout: 20ms
    on_fault: restart
    restart: {limit: 3, delay: 50ms}

  supervisor:
    source: ../enclaves/infusion/supervisor
    core: 1
    period: 10ms
    budget: 300us
    memory: 32KiB
    observes: [dosing]
    watchdog: 50ms
    on_fault: restart
    restart: {limit: 0, then: reset}    # it alone knows the total dose

  logger:
    source: ../enclaves/infusion/logger
    period: 50ms
    budget: 500us
    memory: 48KiB
    shared_memory: 12KiB
    on_fault: restart
    proxy: {stdout: /var/lib/pump/log}

channels:
  prescription: {kind: latest, senders: [supervisor], receivers: [dosing], size: 4B}
  progress: {kind: latest, senders: [dosing], receivers: [supervisor], size: 16B}
  events: {senders: [supervisor], receivers: [logger], size: 16B, per_job: 3, depth: 32}

variants:
  faulty:
    enclaves:
      dosing: {env: {ENCODER_STICKS: "1"}}
