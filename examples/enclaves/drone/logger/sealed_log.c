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

        (void)snprintf(name, sizeof name, "%d.log", number);
        int file = open(name, O_WRONLY | O_CREAT | O_EXCL, 0644);

        if (file >= 0 || errno != EEXIST)
            return file;
    }
    return -1;
}

static bool begin_file(struct sealed_log *log)
{
    const unsigned char *heading = (const unsigned char *)&log->heading;
    unsigned char file_key[32];

    log->heading.first_record = log->records;
    if (psa_generate_random(log->heading.salt, sizeof log->heading.salt) ||
        mbedtls_hkdf(mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), heading, sizeof log->heading,
                     log->key, log->key_size, purpose, sizeof purpose - 1, file_key,
                     sizeof file_key) ||
        mbedtls_chachapoly_setkey(&log->cipher, file_key))
        return false;
    log->file = new_file();
    return log->file >= 0 && store(log, heading, sizeof log->heading);
}

bool sealed_log_start(struct sealed_log *log, const unsigned char *key, size_t key_size)
{
    *log = (struct sealed_log){.key = key, .key_size = key_size, .file = -1};
    mbedtls_chachapoly_init(&log->cipher);
    return !psa_generate_random(log->heading.run, sizeof log->heading.run);
}

bool sealed_log_append(struct sealed_log *log, const unsigned char *text, size_t size)
{
    unsigned char nonce[12] = {0}, record[LENGTH_SIZE + LONGEST_RECORD + TAG_SIZE];
    unsigned char *sealed = record + LENGTH_SIZE;
    const uint16_t length = (uint16_t)size;

    if (size > LONGEST_RECORD || (log->file < 0 && !begin_file(log)))
        return false;
    memcpy(nonce, &log->records, sizeof log->records);
    memcpy(record, &length, LENGTH_SIZE);
    if (mbedtls_chachapoly_encrypt_and_tag(&log->cipher, size, nonce, NULL, 0, text, sealed,
                                           sealed + size) ||
        !store(log, record, LENGTH_SIZE + size + TAG_SIZE))
        return false;
    log->records++;
    return true;
}
