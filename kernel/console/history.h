/* The text for people that has been printed, kept so that it can be paged through after the run. */
#pragma once

#include "kernel/base.h"

/* Takes all the memory that it will ever need. When that is full, the oldest rows give way. */
void history_start(void);

/* As screen_put(). */
void history_put(char letter);

/* Pages have at most `height` rows, which must be 2 or more. */
unsigned history_pages(unsigned height);
void history_write_page(unsigned page, unsigned height, void (*print)(const char *row));
