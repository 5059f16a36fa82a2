/* The run's records, kept for the QR codes and packed as docs/qr-codes.md describes. */
#pragma once

#include "kernel/base.h"

/* Takes all the memory that the archive will ever need. Without this call it keeps nothing. */
void archive_start(void);

/* Takes the serial data stream, in pieces of any size, and keeps the lines that are records. */
void archive_add(const char *bytes, size_t length);

struct packed_records {
    const uint8_t *bytes;
    size_t length;     /* 0 if nothing was kept */
    uint32_t checksum; /* CRC-32 of the records' JSON objects, a line each */
    bool overflowed;   /* the later records did not fit */
};

/* Call once, after the last record. */
struct packed_records archive_pack(void);
