# Builds one enclave from every .c, .S, .cpp, .cc and .cxx file in and below a folder:
#   make -f enclave.mk SOURCE=folder NAME=name O=output
# It leaves $(O)/NAME.elf, with symbols, and $(O)/stripped/NAME.elf, for the firmware.
# $(O)/NAME.elf-*.ci has each file's call graph, with the sizes of its frames.
# Given MEMORY, the description's `memory` in bytes, `install` first checks that it fits.
include $(dir $(lastword $(MAKEFILE_LIST)))freestanding.mk
include $(SDK)/dialect.mk
include $(SDK)/sources.mk

O ?= build
READELF ?= readelf
LIBRARY ?= $(SDK)/libringmaster.a
enclavedir ?= /usr/lib/ringmaster/enclaves
# A program needs these two only if it uses mathematics or C++.
LIBM_DIR ?= $(SDK)/../libm
LIBCXX_HEADERS_DIR ?= $(SDK)/../c++

# Only hosted C lets main end without a return.
MAIN_RETURNS_0 := -fhosted -fno-builtin
C_HEADERS := -I$(SDK)/include -isystem $(SDK)/libc/ring -isystem $(LIBM_DIR)/include

# Without __cxa_atexit, the destructors of globals are listed by the linker, and have no limit.
FREESTANDING_CXX := $(SECURE_WORLD) -fno-exceptions -fno-rtti -fno-use-cxa-atexit
CXX_HEADERS := -I$(SDK)/include $(addprefix -idirafter ,$(SDK)/libc/ring-c++ \
	$(LIBCXX_HEADERS_DIR)/include $(LIBM_DIR)/libc-include $(COMPILERS_HEADERS))

ifneq ($(HAS_CXX),)
ifneq ($(words $(wildcard $(LIBCXX_HEADERS_DIR)/include $(LIBM_DIR)/libc-include)),2)
$(error This SDK has no C++ headers. Write it again without --c-only or, under Yocto, add \
	ringmaster-libcxx-headers and ringmaster-libm to DEPENDS)
endif
endif

# Always run: the callers track changes, and make can't hold every file name that users choose.
.PHONY: all install
all:
	mkdir -p $(O)/stripped
	rm -f $(STEM)*.ci
	$(if $(HAS_CXX),$(call compile_cxx,$(CXX) -Wall $(CXX_DIALECT) $(CPPFLAGS) $(CXXFLAGS) \
		$(FREESTANDING_CXX),$(CXX_HEADERS) -fcallgraph-info=su))
	$(LIST_SOURCES) | xargs -0 sh -c \
		'$(CC) -Wall $(DIALECT) $(CPPFLAGS) $(CFLAGS) $(FREESTANDING) $(MAIN_RETURNS_0) \
		-I$(SOURCE) $(SOURCE_OPTIONS) $(C_HEADERS) $(FREESTANDING_LINK) -T $(SDK)/enclave.ld \
		-fcallgraph-info=su -dumpdir $(STEM) -o $(O)/$(NAME).elf "$$@" $(CXX_OBJECTS) \
		-Wl,--start-group $(LIBRARY) $(wildcard $(LIBM_DIR)/lib/libm.a) -lgcc -Wl,--end-group' cc
	$(OBJCOPY) --strip-all $(O)/$(NAME).elf $(O)/stripped/$(NAME).elf

install:
	$(if $(MEMORY),READELF=$(READELF) sh $(SDK)/check-enclave $(O)/stripped/$(NAME).elf $(MEMORY))
	install -D -m 644 -t $(DESTDIR)$(enclavedir) $(O)/stripped/$(NAME).elf
