#include "boot/efi/tags.h"

#include <efi.h>
#include <efilib.h>
#include <string.h>

#include "boot/multiboot2.h"

#define RSDP_REVISION_OFFSET 15

struct map_entry {
    uint64_t start, length;
    uint32_t type, reserved;
};

struct __attribute__((packed)) screen {
    uint64_t address;
    uint32_t pitch, width, height;
    uint8_t depth, type, reserved[2];
    struct {
        uint8_t shift, width;
    } colours[3];
};

static uint8_t *next;

static void add(enum tag_type type, const void *content, size_t length)
{
    memcpy(next, (uint32_t[]){type, 8 + length}, 8);
    memcpy(next + 8, content, length);
    next += 8 + (length + 7) / 8 * 8;
}

static void add_map(const struct ram_map *ram)
{
    struct {
        uint32_t entry_size, version;
        struct map_entry entries[MAX_RAM_RANGES];
    } map = {.entry_size = sizeof(struct map_entry)};
    for (unsigned i = 0; i < ram->count; i++)
        map.entries[i] = (struct map_entry){
            ram->ranges[i].start, ram->ranges[i].end - ram->ranges[i].start, RAM_AVAILABLE, 0};
    add(TAG_MAP, &map, 8 + ram->count * sizeof(struct map_entry));
}

static void add_rsdp(void)
{
    const uint8_t *rsdp;
    if (EFI_ERROR(LibGetSystemConfigurationTable(&(EFI_GUID)ACPI_20_TABLE_GUID, (void **)&rsdp)) &&
        EFI_ERROR(LibGetSystemConfigurationTable(&(EFI_GUID)ACPI_TABLE_GUID, (void **)&rsdp)))
        return;
    if (rsdp[RSDP_REVISION_OFFSET] >= 2)
        add(TAG_RSDP2, rsdp, RSDP_BYTES);
    else
        add(TAG_RSDP1, rsdp, RSDP1_BYTES);
}

static bool add_screen(const EFI_GRAPHICS_OUTPUT_PROTOCOL_MODE *mode)
{
    if (!mode || !mode->Info || !mode->FrameBufferBase || mode->Info->PixelFormat >= PixelBltOnly)
        return false;
    const EFI_GRAPHICS_OUTPUT_MODE_INFORMATION *info = mode->Info;
    EFI_PIXEL_BITMASK masks = info->PixelInformation;
    if (info->PixelFormat == PixelRedGreenBlueReserved8BitPerColor)
        masks = (EFI_PIXEL_BITMASK){0xFF, 0xFF00, 0xFF0000, 0xFF000000};
    if (info->PixelFormat == PixelBlueGreenRedReserved8BitPerColor)
        masks = (EFI_PIXEL_BITMASK){0xFF0000, 0xFF00, 0xFF, 0xFF000000};
    const uint32_t colours[] = {masks.RedMask, masks.GreenMask, masks.BlueMask};
    if (!colours[0] || !colours[1] || !colours[2])
        return false;

    struct screen screen = {
        .address = mode->FrameBufferBase,
        .width = info->HorizontalResolution,
        .height = info->VerticalResolution,
        .depth = 32 - __builtin_clz(colours[0] | colours[1] | colours[2] | masks.ReservedMask),
        .type = SCREEN_RGB,
    };
    screen.pitch = info->PixelsPerScanLine * ((screen.depth + 7) / 8);
    for (unsigned i = 0; i < COUNT_OF(colours); i++) {
        screen.colours[i].shift = __builtin_ctz(colours[i]);
        screen.colours[i].width = 32 - __builtin_clz(colours[i]) - screen.colours[i].shift;
    }
    add(TAG_FRAMEBUFFER, &screen, sizeof screen);
    return true;
}

static bool add_screen_of(EFI_HANDLE handle)
{
    EFI_GRAPHICS_OUTPUT_PROTOCOL *graphics;
    return !EFI_ERROR(BS->HandleProtocol(handle, &GraphicsOutputProtocol, (void **)&graphics)) &&
           add_screen(graphics->Mode);
}

/* The console's own may stand for several screens, and then has no framebuffer. */
static void add_best_screen(void)
{
    UINTN count;
    EFI_HANDLE *handles;
    if (add_screen_of(ST->ConsoleOutHandle) ||
        EFI_ERROR(LibLocateHandle(ByProtocol, &GraphicsOutputProtocol, NULL, &count, &handles)))
        return;
    for (UINTN i = 0; i < count && !add_screen_of(handles[i]);)
        i++;
    FreePool(handles);
}

void tags_write(uint8_t *tags, const char *line, const struct ram_map *ram,
                const struct mailbox *mailbox)
{
    next = tags + 8;
    add(TAG_LINE, line, strlena((const CHAR8 *)line) + 1);
    add(TAG_MAILBOX, &(uint32_t){(uintptr_t)mailbox}, sizeof(uint32_t));
    add(TAG_EFI64, &(uint64_t){(uintptr_t)ST}, sizeof(uint64_t));
    add_map(ram);
    add_rsdp();
    add_best_screen();
    add(TAG_END, "", 0);
    memcpy(tags, &(uint32_t){next - tags}, sizeof(uint32_t));
}
