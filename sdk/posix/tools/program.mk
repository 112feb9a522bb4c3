# As enclave.mk, for `runtime: posix`:
#   make -f program.mk SOURCE=folder NAME=name O=output [CPPFLAGS=...] [LDLIBS=...]
SYSROOT := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
include $(SYSROOT)/dialect.mk
include $(SYSROOT)/sources.mk

O ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
READELF ?= readelf
enclavedir ?= /usr/lib/ringmaster/enclaves

export RINGMASTER_CC := $(CC)
export RINGMASTER_CXX := $(CXX)
export RINGMASTER_LIBCXX := $(LIBCXX_DIR)
export RINGMASTER_LIBCXX_HEADERS := $(LIBCXX_HEADERS_DIR)

.PHONY: all install
all:
	mkdir -p $(O)/stripped
	rm -f $(STEM)*.ci
	$(if $(HAS_CXX),$(call compile_cxx,$(SYSROOT)/bin/ringmaster-cc --driver-mode=g++ -Wall \
		$(CPPFLAGS) $(CXXFLAGS),-fcallgraph-info=su))
	$(LIST_SOURCES) | xargs -0 sh -c \
		'$(SYSROOT)/bin/ringmaster-cc -Wall $(DIALECT) $(CPPFLAGS) $(CFLAGS) \
		-I$(SOURCE) $(SOURCE_OPTIONS) -fcallgraph-info=su -dumpdir $(STEM) -o $(O)/$(NAME).elf \
		"$$@" $(CXX_OBJECTS) $(LDLIBS) $(if $(HAS_CXX),-lc++)' cc
	$(OBJCOPY) --strip-all $(O)/$(NAME).elf $(O)/stripped/$(NAME).elf

install:
	$(if $(MEMORY),READELF=$(READELF) sh $(SYSROOT)/check-enclave $(O)/stripped/$(NAME).elf $(MEMORY))
	install -D -m 644 -t $(DESTDIR)$(enclavedir) $(O)/stripped/$(NAME).elf
