# The board imx8mp-evk, for a kas project that adds a system's layer to Ringmaster's repository.
header:
  version: 21
  includes:
    - kas/base.yml

machine: ringmaster-imx8mp-evk

repos:
  ringmaster:
    layers:
      meta-ringmaster:
      meta-ringmaster/meta-ringmaster-distro:
