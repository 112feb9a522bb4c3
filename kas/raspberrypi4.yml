# The board raspberrypi4, for a kas project that adds a system's layer to Ringmaster's repository.
header:
  version: 21
  includes:
    - kas/base.yml

machine: ringmaster-raspberrypi4

repos:
  meta-raspberrypi:
    url: https://github.com/agherzan/meta-raspberrypi
    branch: wrynose
    commit: f62c67921474370829d24a4fa01ef88543f3906b
    path: build/kas-repos/meta-raspberrypi
  ringmaster:
    layers:
      meta-ringmaster:
      meta-ringmaster/meta-ringmaster-distro:
