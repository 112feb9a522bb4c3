FILESEXTRAPATHS:prepend:ringmaster := "${THISDIR}/files:"

SRC_URI:append:ringmaster = " file://ringmaster.cfg file://ringmaster-boot.cfg"
