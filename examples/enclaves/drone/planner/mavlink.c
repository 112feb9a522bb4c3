#include "mavlink.h"

#include <string.h>

#define START         0xfd
#define HEADER_SIZE   10
#define CHECKSUM_SIZE 2

#define OUR_SYSTEM       1
#define ONBOARD_COMPUTER 191

/* The protocol's digest of each message's definition, which ends the checksum. -1 if unknown. */
static int definition_digest(uint32_t id)
{
    switch (id) {
    case HEARTBEAT:
        return 50;
    case SYSTEM_TIME:
        return 137;
    case LOCAL_POSITION_NED:
        return 185;
    case SET_POSITION_TARGET_LOCAL_NED:
        return 143;
    case OBSTACLE_DISTANCE:
        return 23;
    default:
        return -1;
    }
}

static uint16_t with_byte(uint16_t sum, uint8_t byte)
{
    sum ^= byte;
    for (int bit = 0; bit < 8; bit++)
        sum = sum & 1 ? sum >> 1 ^ 0x8408 : sum >> 1;
    return sum;
}

static uint16_t checksum(const uint8_t *frame, uint32_t id)
{
    uint16_t sum = 0xffff;

    for (int i = 1; i < HEADER_SIZE + frame[1]; i++)
        sum = with_byte(sum, frame[i]);
    return with_byte(sum, (uint8_t)definition_digest(id));
}

size_t mavlink_pack(const struct mavlink_message *message, uint8_t frame[MAVLINK_LONGEST_FRAME])
{
    static uint8_t sequence;
    uint8_t size = sizeof message->payload;

    /* Zeroes at the end are not sent. */
    while (size > 1 && !message->payload[size - 1])
        size--;
    const uint8_t header[HEADER_SIZE] = {
        START,
        size,
        0,
        0,
        sequence++,
        OUR_SYSTEM,
        ONBOARD_COMPUTER,
        message->id & 0xff,
        message->id >> 8,
    };

    memcpy(frame, header, HEADER_SIZE);
    memcpy(frame + HEADER_SIZE, message->payload, size);
    uint16_t sum = checksum(frame, message->id);

    memcpy(frame + HEADER_SIZE + size, &sum, CHECKSUM_SIZE);
    return HEADER_SIZE + size + CHECKSUM_SIZE;
}

bool mavlink_parse(struct mavlink_parser *parser, uint8_t byte, struct mavlink_message *message)
{
    const uint8_t *frame = parser->frame;
    uint16_t sum;

    if (parser->size == 0 && byte != START)
        return false;
    parser->frame[parser->size++] = byte;
    if (parser->size < (size_t)HEADER_SIZE + frame[1] + CHECKSUM_SIZE)
        return false;
    parser->size = 0;
    uint32_t id = frame[7] | frame[8] << 8 | frame[9] << 16;

    memcpy(&sum, frame + HEADER_SIZE + frame[1], CHECKSUM_SIZE);
    if (definition_digest(id) < 0 || sum != checksum(frame, id))
        return false;
    *message = (struct mavlink_message){.id = id};
    memcpy(message->payload, frame + HEADER_SIZE, frame[1]);
    return true;
}
