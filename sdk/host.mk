# Builds an enclave's source as an ordinary Linux program, $(O)/NAME, for gdb and sanitizers:
#   make -f host.mk SOURCE=folder NAME=name O=output [CFLAGS='-g -fsanitize=address']
# It needs liburing. The target `library` leaves only $(O)/host/libringmaster.a.
SDK := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
ROOT := $(SDK)/..
include $(SDK)/dialect.mk
include $(SDK)/sources.mk

O ?= build
CFLAGS ?= -Og -g

INCLUDES := -I$(SDK)/include -I$(ROOT)/abi
BOARD_ONLY := $(SDK)/lib/kernel.c $(SDK)/lib/start.c
OURS := $(filter-out $(BOARD_ONLY),$(sort $(wildcard $(SDK)/lib/*.c $(SDK)/host/*.c)))
OBJECTS := $(OURS:$(SDK)/%.c=$(O)/host/%.o) $(O)/host/proxy/calls.o $(O)/host/proxy/call_server.o
LIBRARY := $(O)/host/libringmaster.a
-include $(SDK)/host/system.mk

COMPILE = $(CC) $(CFLAGS) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror $(INCLUDES) -MMD -MP -c

.PHONY: all library always
all: $(LIBRARY)
	$(if $(HAS_CXX),$(call compile_cxx,$(CXX) -Wall $(CXX_DIALECT) $(CPPFLAGS) $(CXXFLAGS),$(INCLUDES)))
	$(LIST_SOURCES) | xargs -0 sh -c \
		'$(CC) -Wall $(DIALECT) $(CPPFLAGS) $(CFLAGS) -I$(SOURCE) $(SOURCE_OPTIONS) $(INCLUDES) \
		$(LDFLAGS) -o $(O)/$(NAME) "$$@" $(CXX_OBJECTS) $(LDLIBS) $(LIBRARY) \
		$(if $(HAS_CXX),-lstdc++) -lm -luring -pthread' cc

library: $(LIBRARY)

$(LIBRARY): $(OBJECTS)
	rm -f $@
	$(AR) rcsD $@ $^

$(O)/host/%.o: $(SDK)/%.c $(O)/host/command
	mkdir -p $(@D)
	$(COMPILE) -o $@ $<

$(O)/host/proxy/%.o: $(ROOT)/normal-world/proxy/%.c $(O)/host/command
	mkdir -p $(@D)
	$(COMPILE) -o $@ $<

# It changes only with the flags, so that a build with a sanitizer gets a library with it too.
$(O)/host/command: always
	mkdir -p $(@D)
	echo '$(COMPILE)' | cmp -s - $@ || echo '$(COMPILE)' > $@

.DELETE_ON_ERROR:
-include $(OBJECTS:.o=.d)
