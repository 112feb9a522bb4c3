# Builds a service for Linux from every .c and .S file in and below a folder:
#   make -f program.mk SOURCE=folder PROGRAM=output
SDK := $(dir $(lastword $(MAKEFILE_LIST)))../../sdk
include $(SDK)/dialect.mk
include $(SDK)/sources.mk

CFLAGS ?= -O2 -g

# Always run: the callers track changes, and make can't hold every file name that users choose.
.PHONY: all
all:
	mkdir -p $(dir $(PROGRAM))
	$(LIST_SOURCES) | xargs -0 sh -c \
		'$(CC) -Wall $(DIALECT) $(CPPFLAGS) $(CFLAGS) -I$(SOURCE) $(LDFLAGS) -o $(PROGRAM) "$$@" \
		$(LDLIBS) -Wl,--as-needed -lm -pthread' cc
