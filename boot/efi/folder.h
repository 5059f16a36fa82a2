/* The folder that holds the application. Nothing in it stays open from one call to the next. */
#pragma once

#include <efi.h>

#include "boot/efi/mailbox.h"
#include "kernel/base.h"

void folder_find(const EFI_LOADED_IMAGE *image);

/* How many bytes it has read: 0 if there is no such file. */
size_t folder_read(const CHAR16 *name, void *buffer, size_t size);

bool folder_has_log(void);

/* These two leave the outcome in the mailbox. */
void folder_create_log(struct mailbox *mailbox);
void folder_append_to_log(struct mailbox *mailbox);
