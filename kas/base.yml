# The upstream layers that every Ringmaster image is built on: Yocto 6.0, wrynose.
header:
  version: 21

distro: ringmaster

# By default kas takes any folder with a repository's name for its clone, and checks upstream out
# over whichever Git repository holds that folder. So the clones are in build/, which Git ignores.
repos:
  bitbake:
    url: https://git.openembedded.org/bitbake
    branch: "2.18"
    commit: fae9db3168dbff1b8c76fe9c6726a9687ff97514
    path: build/kas-repos/bitbake
    layers:
      .: disabled
  openembedded-core:
    url: https://git.openembedded.org/openembedded-core
    branch: wrynose
    commit: ef022bf82d79015802309d14c28b13373ebe53f5
    path: build/kas-repos/openembedded-core
    layers:
      meta:
  meta-openembedded:
    url: https://git.openembedded.org/meta-openembedded
    branch: wrynose
    commit: 6bf0d8ad57b33950bab4c7f6c037e1ccb6f6e2eb
    path: build/kas-repos/meta-openembedded
    layers:
      meta-oe:
  meta-arm:
    url: https://git.yoctoproject.org/meta-arm
    branch: wrynose
    commit: caa36c53f796beb25d9b9f58b1b7a492e9987e15
    path: build/kas-repos/meta-arm
    layers:
      meta-arm:
      meta-arm-toolchain:

# The paths of an i.MX's DDR firmware, of the secrets and of the key that signs the firmware, if set.
env:
  RINGMASTER_DDR_FIRMWARE: null
  RINGMASTER_SECRETS: null
  RINGMASTER_SIGNING_KEY: null
