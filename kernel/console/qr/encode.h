/* QR codes (ISO/IEC 18004) that hold decimal digits, at error correction level L. */
#pragma once

#include "kernel/base.h"

#define QR_MAX_SIDE 177
#define QR_MAX_DIGITS 7089
#define QR_MASKS 8

struct qr_code {
    unsigned side; /* without the quiet zone */
    bool dark[QR_MAX_SIDE][QR_MAX_SIDE];
};

/* Takes at most QR_MAX_DIGITS. The mask, below QR_MASKS, changes the look but not the content. */
void qr_encode(struct qr_code *code, const char *digits, unsigned mask);
