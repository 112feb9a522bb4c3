#include "sealed_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <mbedtls/hkdf.h>
#include <psa/crypto.h>

#define MOST_FILES  10000
#define LENGTH_SIZE 2
#define TAG_SIZE    16

static const unsigned char purpose[] = "flight log 1";

static bool store(struct sealed_log *log, const unsigned char *bytes, size_t size)
{
    if (write(log->file, bytes, size) == (ssize_t)size && !fdatasync(log->file))
        return true;
    close(log->file);
    log->file = -1;
    return false;
}

static int new_file(void)
{
    for (int number = 0; number < MOST_FILES; number++) {
        char name[16];

        snprintf(name, sizeof name, "%d.log", number);
        int file = open(name, O_WRONLY | O_CREAT | O_EXCL, 0644);

        if (file >= 0 || errno != EEXIST)
            return file;
    }
    return -1;
}

bool sealed_log_create(struct sealed_log *log, const unsigned char *key, size_t key_size)
{
    unsigned char salt[32], file_key[32];

    log->records = 0;
    mbedtls_chachapoly_init(&log->cipher);
    if (psa_generate_random(salt, sizeof salt) ||
        mbedtls_hkdf(mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), salt, sizeof salt, key, key_size,
                     purpose, sizeof purpose - 1, file_key, sizeof file_key) ||
        mbedtls_chachapoly_setkey(&log->cipher, file_key))
        return false;
    log->file = new_file();
    return log->file >= 0 && store(log, salt, sizeof salt);
}

bool sealed_log_append(struct sealed_log *log, const unsigned char *text, size_t size)
{
    unsigned char nonce[12] = {0}, record[LENGTH_SIZE + LONGEST_RECORD + TAG_SIZE];
    unsigned char *sealed = record + LENGTH_SIZE;
    const uint16_t length = (uint16_t)size;

    memcpy(nonce, &log->records, sizeof log->records);
    log->records++;
    memcpy(record, &length, LENGTH_SIZE);
    return size <= LONGEST_RECORD &&
           !mbedtls_chachapoly_encrypt_and_tag(&log->cipher, size, nonce, NULL, 0, text, sealed,
                                               sealed + size) &&
           store(log, record, LENGTH_SIZE + size + TAG_SIZE);
}
