# yaml-language-server: $schema=../../schemas/system.schema.json
# A web server whose private key never leaves an enclave. docs/services.md explains it.
format: 1
name: services
board: qemu-virt

enclaves:
  keys:
    source: ../enclaves/tls-keys
    runtime: posix
    libraries: [mbedtls]
    period: 20ms
    budget: 15ms
    expect: [no-jobs, overruns]  # it sleeps until it is called, and a signature outlasts a budget
    memory: 1MiB
    shared_memory: 128KiB
    calls: {uuid: 5d1c7a52-9b0e-4f63-8a41-c27e60b3d9f4, callers: [web]}
    proxy:
      sealed: [/var/lib/keys]
    # Only signatures come out of it, and only `web` may have those.
    secrecy: [private-key, signatures]
    declassify: [private-key]

linux:
  files:
    /var/lib/web/index.html: files/index.html
  services:
    web:
      source: ../services/web
      libraries: [teec, mbedtls]
      sandbox:
        read: [/var/lib/web]
        listen: [tcp/443]
      declassify: [signatures, pages]

    # It runs as root, with no sandbox. Even so, the web server's port is all that it gets.
    visitor:
      source: ../services/visitor
      libraries: [teec, mbedtls]
      restart: never

labels:
  paths:
    /var/lib/web: {secrecy: [pages]}
