# What the Makefile of every boot flow needs. Its caller tracks changes, so each rule always runs.
O ?= .
RINGMASTER := $(dir $(lastword $(MAKEFILE_LIST)))..

# $(call require_size,FILE,MOST BYTES,MESSAGE)
require_size = [ "$$(stat -L -c %s $(1))" -le $(2) ] || { echo '$(3)' >&2; exit 1; }

.DELETE_ON_ERROR:
.PHONY: always
