# What is compiled of the folder SOURCE, for enclave.mk, program.mk and host.mk alike.

ifeq ($(origin CXX),default)
CXX := $(patsubst cc,c++,$(patsubst %gcc,%g++,$(CC)))
endif
CXXFLAGS ?= $(CFLAGS)

# Prints each file's path, with a NUL after it. A marker stands beside one that is only included.
list = find $(SOURCE) $(1) ! -exec test -e {}.not-compiled \; -print0 | LC_ALL=C sort -z
LIST_SOURCES = $(call list,-name '*.[cS]')
LIST_CXX = $(call list,\( -name '*.cpp' -o -name '*.cc' -o -name '*.cxx' \))
HAS_CXX := $(if $(SOURCE),$(shell $(LIST_CXX) | head -c 1))

# The composer puts `cflags` and `include_paths` in a file, where no shell or make reads their text.
OPTIONS_FILE = $(wildcard $(SOURCE)/ringmaster-options)
options_of = $(if $(OPTIONS_FILE),-iprefix $(SOURCE)/ @$(if $(HAS_CXX),$(STEM)$(1).options,$(OPTIONS_FILE)))
SOURCE_OPTIONS = $(call options_of,c)

# What is made on the way to $(O)/$(NAME).elf starts with this. No other NAME's does.
STEM = $(O)/$(NAME).elf-
CXX_OBJECTS = $(if $(HAS_CXX),$(STEM)*.o)

# Leaves out each flag that the compiler $(2) says is not for the language $(1).
define write_options
while IFS= read -r word; do \
	case $$word in -[Wfs]*) \
		LC_ALL=C $(2) "$$word" -x $(1) -E /dev/null 2>&1 | grep -q 'valid for' && continue ;; \
	esac; \
	printf '%s\n' "$$word"; \
done <$(OPTIONS_FILE) >$(STEM)$(1).options
endef

# Makes CXX_OBJECTS with the command $(1), and the flags $(2) after the program's own. They are
# numbered, since files in two folders may have one name.
define compile_cxx
mkdir -p $(O) && rm -f $(STEM)*
$(if $(OPTIONS_FILE),$(call write_options,c,$(CC)))
$(if $(OPTIONS_FILE),$(call write_options,c++,$(CXX)))
$(LIST_CXX) | grep -zan '' | xargs -0 -n 1 -P "$$(getconf _NPROCESSORS_ONLN)" sh -c \
	'$(1) -I$(SOURCE) $(call options_of,c++) $(2) -c -o $(STEM)$$(printf %05d "$${1%%:*}").o "$${1#*:}"' c++
endef
