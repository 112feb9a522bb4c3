# The kernel module. KERNEL_SRC names the kernel's build tree, as in Yocto's module class.
# Linux 6.12 builds a module only beside its source, and O means the kernel's own output there.
KERNEL_SRC ?= /lib/modules/$(shell uname -r)/build

.PHONY: modules modules_install clean
modules modules_install clean:
	$(MAKE) -C $(KERNEL_SRC) M=$(CURDIR) $@
