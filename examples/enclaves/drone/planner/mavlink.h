/* MAVLink 2 frames, and the five messages that the planner uses. Fields are in the wire's order. */
#ifndef MAVLINK_H
#define MAVLINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAVLINK_LONGEST_FRAME 267
#define MAVLINK_SECTORS       72

enum mavlink_id {
    HEARTBEAT = 0,
    SYSTEM_TIME = 2,
    LOCAL_POSITION_NED = 32,
    SET_POSITION_TARGET_LOCAL_NED = 84,
    OBSTACLE_DISTANCE = 330,
};

struct mavlink_message {
    enum mavlink_id id;
    union {
        uint8_t payload[255];
        struct {
            uint32_t custom_mode;
            uint8_t type, autopilot, base_mode, status, version;
        } heartbeat;
        struct {
            uint64_t unix_us;
            uint32_t boot_ms;
        } time;
        struct {
            uint32_t boot_ms;
            float north, east;
        } position;
        struct {
            uint32_t boot_ms;
            float north, east, down, speed[3], acceleration[3], yaw, yaw_rate;
            uint16_t ignored_fields;
            uint8_t system, component, frame;
        } target;
        struct {
            uint64_t time_us;
            uint16_t centimetres[MAVLINK_SECTORS], least, most;
            uint8_t sensor_type, degrees_apart;
        } ranges;
    };
};

struct mavlink_parser {
    uint8_t frame[MAVLINK_LONGEST_FRAME];
    size_t size;
};

/* Returns the frame's size. */
size_t mavlink_pack(const struct mavlink_message *message, uint8_t frame[MAVLINK_LONGEST_FRAME]);

/* True if the byte ends a known message whose checksum is right. */
bool mavlink_parse(struct mavlink_parser *parser, uint8_t byte, struct mavlink_message *message);

#endif
