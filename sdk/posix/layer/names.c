/* Folders, and the names in them. */
#include <dirent.h>

#include "exchange.h"
#include "file.h"

long rm_sys_mkdirat(int folder, const char *path, unsigned mode)
{
    ENTER;
    return EXCHANGE(.sqe = {RM_OP_MKDIRAT, .fd = file_handle(folder), .len = mode},
                    ARGUMENTS(path_argument(path)));
}

long rm_sys_mknodat(int folder, const char *path, unsigned mode)
{
    ENTER;
    if (!S_ISFIFO(mode))
        return -EPERM;
    return SERVE(RM_CALL_MKFIFOAT, VALUE(file_handle(folder)), path_argument(path), VALUE(mode));
}

long rm_sys_unlinkat(int folder, const char *path, int flags)
{
    ENTER;
    return EXCHANGE(.sqe = {RM_OP_UNLINKAT, .fd = file_handle(folder), .op_flags = (uint32_t)flags},
                    ARGUMENTS(path_argument(path)));
}

static long give_new_name(uint8_t opcode, int folder, const char *path, int new_folder,
                          const char *new_path, int flags)
{
    ENTER;
    return EXCHANGE(.sqe = {opcode, .fd = file_handle(folder),
                            .len = (uint32_t)file_handle(new_folder), .op_flags = (uint32_t)flags},
                    ARGUMENTS(path_argument(path), path_argument(new_path)));
}

long rm_sys_renameat(int folder, const char *path, int new_folder, const char *new_path)
{
    return give_new_name(RM_OP_RENAMEAT, folder, path, new_folder, new_path, 0);
}

long rm_sys_renameat2(int folder, const char *path, int new_folder, const char *new_path, int flags)
{
    return give_new_name(RM_OP_RENAMEAT, folder, path, new_folder, new_path, flags);
}

long rm_sys_linkat(int folder, const char *path, int new_folder, const char *new_path, int flags)
{
    return give_new_name(RM_OP_LINKAT, folder, path, new_folder, new_path, flags);
}

long rm_sys_symlinkat(const char *target, int folder, const char *path)
{
    ENTER;
    return EXCHANGE(.sqe = {RM_OP_SYMLINKAT, .fd = file_handle(folder)},
                    ARGUMENTS(path_argument(target), path_argument(path)));
}

long rm_sys_readlinkat(int folder, const char *path, char *target, size_t size)
{
    ENTER;
    size = smaller(size, PATH_MAX);
    long length = EXCHANGE(.call = RM_CALL_READLINKAT, .most = (int32_t)size,
                           ARGUMENTS(VALUE(file_handle(folder)), path_argument(path),
                                     SOME_OUT(target, size), VALUE(size)));

    return length == 0 || (length > 0 && memchr(target, '\0', (size_t)length)) ? -EPROTO : length;
}

/* readdir follows each length, and programs join each name to a path. */
static bool entries_can_be_true(const char *entries, size_t size)
{
    const size_t header = offsetof(struct dirent, d_name);
    uint16_t length;

    for (size_t at = 0; at < size; at += length) {
        if (size - at <= header)
            return false;
        memcpy(&length, entries + at + offsetof(struct dirent, d_reclen), sizeof length);
        if (length <= header || length > size - at || length % _Alignof(struct dirent))
            return false;
        const char *name = entries + at + header;
        size_t room = smaller(length - header, NAME_MAX + 1);
        size_t letters = strnlen(name, room);

        if (letters == 0 || letters == room || memchr(name, '/', letters))
            return false;
    }
    return true;
}

long rm_sys_getdents64(int fd, void *entries, size_t size)
{
    ENTER;
    size = smaller(size, request_largest() - sizeof(struct rm_call));
    long filled = EXCHANGE(.call = RM_CALL_GETDENTS64, .most = (int32_t)size,
                           ARGUMENTS(VALUE(file_handle(fd)), SOME_OUT(entries, size), VALUE(size)));

    return filled < 0 || entries_can_be_true(entries, (size_t)filled) ? filled : -EPROTO;
}

long rm_sys_getcwd(char *path, size_t size)
{
    ENTER;
    size = smaller(size, PATH_MAX);
    long filled = EXCHANGE(.call = RM_CALL_GETCWD, .most = (int32_t)size,
                           ARGUMENTS(SOME_OUT(path, size), VALUE(size)));

    return filled < 0 || (long)strnlen(path, (size_t)filled) + 1 == filled ? filled : -EPROTO;
}

long rm_sys_chdir(const char *path)
{
    ENTER;
    return SERVE(RM_CALL_CHDIR, path_argument(path));
}

long rm_sys_fchdir(int fd)
{
    ENTER;
    return SERVE(RM_CALL_FCHDIR, VALUE(file_handle(fd)));
}
