srcs-y += main.c
