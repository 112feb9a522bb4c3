/* What libc++ takes from Linux's header, to wait on an atomic. */
#define FUTEX_WAIT_PRIVATE 128
#define FUTEX_WAKE_PRIVATE 129
