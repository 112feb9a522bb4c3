FILESEXTRAPATHS:prepend:ringmaster-drill := "${RINGMASTER_SOURCES}/../drill:"

SRC_URI:append:ringmaster-drill = " file://drill/calls.h file://drill/secure file://settings.h"

EXTRA_OEMAKE:append:ringmaster-drill = " -f Makefile -f ../drill/secure/probe.mk SETTINGS=${UNPACKDIR}"
