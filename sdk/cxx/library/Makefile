# libc++.a for `runtime: posix`: libc++, libc++abi and libunwind, unpatched, in one archive.
#   LLVM               the source of LLVM 17, of which those three folders are enough
#   MUSL_BUILD         the folder whose include/ has musl's headers
#   LIBCXX_HEADERS_DIR what ../headers has installed
# `install` adds it, and ringmaster-c++, to the sysroot in $(sdkdir)/posix.
O ?= build
CFLAGS ?= -O2 -g
LLVM ?= $(error Set LLVM to a folder with the source of LLVM 17)
sdkdir ?= /usr/lib/ringmaster

include ../../probes.mk

SYSROOT := $(DESTDIR)$(sdkdir)/posix

# The rest is for other systems, or for programs that older releases have compiled.
UNUSED := %/new.cpp %/int128_builtins.cpp %/legacy_debug_handler.cpp %/cxa_noexception.cpp
THEIRS := $(addprefix libcxx/src/,*.cpp filesystem/*.cpp ryu/*.cpp) libcxxabi/src/*.cpp \
	$(addprefix libunwind/src/,libunwind.cpp UnwindLevel1*.c UnwindRegisters*.S)
SOURCES := $(filter-out $(UNUSED),$(sort $(wildcard $(THEIRS:%=$(LLVM)/%))))
OBJECTS := $(SOURCES:$(LLVM)/%=$(O)/%.o) $(O)/terminate.o $(O)/type_name.o

# Reports name the user's line, so the library needs no debugging data, which is slow to make.
FLAGS := -Os -g0 -D_GNU_SOURCE -D__ringmaster__ -DNDEBUG -nostdinc -fno-pie -fno-stack-protector \
	-mno-outline-atomics -funwind-tables -fno-asynchronous-unwind-tables -ffunction-sections -fdata-sections \
	$(STACK_PROBES)
C_HEADERS := -isystem $(LLVM)/libunwind/include -isystem $(MUSL_BUILD)/include \
	-isystem $(shell $(CC) -print-file-name=include)
COMPILE_CXX = $(CXX) $(CFLAGS) -std=gnu++20 $(FLAGS) -isystem $(LIBCXX_HEADERS_DIR)/include $(C_HEADERS)

$(O)/libc++.a: $(OBJECTS)
	rm -f $@
	$(AR) rcsD $@ $^

$(O)/libcxx/% $(O)/libcxxabi/%: FLAGS += -I$(LLVM)/libcxx/src -I. -D_LIBCPP_BUILDING_LIBRARY \
	-D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES -Dabort=$(ABORT)
$(O)/libcxx/%: FLAGS += -DLIBCXX_BUILDING_LIBCXXABI
$(O)/libcxxabi/%: FLAGS += -D_LIBCXXABI_BUILDING_LIBRARY -DLIBCXXABI_SILENT_TERMINATE
# It finds the tables by the symbols of exceptions.ld, so a throw takes no lock and calls nothing.
$(O)/libunwind/%: FLAGS += -D_LIBUNWIND_IS_NATIVE_ONLY -D_LIBUNWIND_IS_BAREMETAL \
	-D_LIBUNWIND_HAS_NO_THREADS -D_LIBUNWIND_NO_HEAP -D_LIBUNWIND_SUPPORT_DWARF_UNWIND \
	-D_LIBUNWIND_SUPPORT_DWARF_INDEX -U__linux__

# terminate.cpp has both.
ABORT := rm_cxx_abort
$(O)/libcxxabi/src/cxa_default_handlers.cpp.o: ABORT := rm_cxx_terminate

# The streams have more members in a later standard, and a program may choose any.
$(O)/libcxx/src/ios.instantiations.cpp.o: FLAGS += -std=gnu++23
$(O)/libunwind/src/libunwind.cpp.o: FLAGS += -fno-exceptions -fno-rtti
$(O)/libcxxabi/src/cxa_guard.cpp.o: FLAGS += -include thread_id.h

# A compiler's warnings about upstream's code are of no use to a user.
$(O)/%.cpp.o: $(LLVM)/%.cpp
	mkdir -p $(@D)
	$(COMPILE_CXX) -w -c -o $@ $<

$(O)/%.o: $(LLVM)/%
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -std=gnu17 -fexceptions $(FLAGS) $(C_HEADERS) -w -c -o $@ $<

$(O)/%.o: %.cpp type_name.h
	mkdir -p $(@D)
	$(COMPILE_CXX) -Wall -Wextra -Wshadow -Werror -I../../../abi -c -o $@ $<

.PHONY: install
install: $(O)/libc++.a
	install -D -m 644 -t $(SYSROOT)/lib $< exceptions.ld
	install -D -m 755 -t $(SYSROOT)/bin ringmaster-c++

.DELETE_ON_ERROR:
