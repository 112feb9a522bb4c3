FILESEXTRAPATHS:prepend:ringmaster := "${THISDIR}/files:${RINGMASTER_SOURCES}/meta-ringmaster/recipes-kernel/linux/files:"

SRC_URI:append:ringmaster = " file://ringmaster.cfg file://ringmaster-boot.cfg file://ringmaster-raspberrypi.cfg"
SRC_URI:append:ringmaster = " ${@'file://ringmaster-calls.cfg' if d.getVar('RINGMASTER_CALLS') else ''}"

require ${@'recipes-kernel/linux/ringmaster-guard.inc' if d.getVar('RINGMASTER_GUARD') else ''}
