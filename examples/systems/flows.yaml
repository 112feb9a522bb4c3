# yaml-language-server: $schema=../../schemas/system.schema.json
# An infusion pump. Linux never learns the patient's readings, and can't set a dose unchecked.
# Remove `declassify` or `endorse`, and `check` shows the path that this opens.
format: 1
name: flows
board: qemu-virt

x-usual: &usual {period: 50ms, budget: 1ms, memory: 64KiB}

enclaves:
  pump:
    <<: *usual
    source: ../enclaves/pump
    devices: [gpio1]
    secrecy: [patient]
    integrity: [therapy]

  orders:
    <<: *usual
    source: ../enclaves/orders
    shared_memory: 16KiB
    endorse: [therapy]
    proxy: {stdin: /etc/dose}

  summary:
    <<: *usual
    source: ../enclaves/summary
    shared_memory: 16KiB
    declassify: [patient]

channels:
  dose: {kind: latest, senders: [orders], receivers: [pump], size: 1B, integrity: [therapy]}
  vitals: {senders: [pump], receivers: [summary], size: 1B, secrecy: [patient]}

labels:
  devices:
    gpio1: {secrecy: [patient], integrity: [therapy]}
  paths:
    # No proxy of an untrusted enclave may be given this to write. Linux itself can change it.
    /etc/dose: {integrity: [therapy]}

linux:
  files: {/etc/dose: files/dose}
