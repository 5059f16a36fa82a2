#include "kernel/signal.h"

#include "kernel/time/stamp.h"

_Static_assert(offsetof(struct signal, target) == 40, "signal.asm is out of step");

enum form { PLAIN, DELAYED, CONTINUED, FORMS };

/* By `is_msr`, by form and by kind of timestamp. */
extern bool (*const signal_senders[2][FORMS][STAMP_KINDS])(struct signal *signal);

bool signal_send(struct prepared_write write, struct signal *signal)
{
    enum form form = write.then ? CONTINUED : signal->delay_rounds ? DELAYED : PLAIN;
    signal->target = write.target;
    signal->value = write.value;
    signal->then = write.then;
    return signal_senders[write.is_msr][form][stamp_kind()](signal);
}
