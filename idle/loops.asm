; The idle instructions themselves. Each loop is assembled once for each kind of timestamp.
bits 32

%include "idle/loops.inc"

%macro POLL 1-2                         ; stamp, and an instruction for each round
    BEGIN
    sti
.poll:
    %2
    cmp DOORBELL, RING_NONE
    je .poll
    WOKE %1
%endmacro

%macro POLL_UNTIL 1                     ; its argument points to a deadline, not to a method
    BEGIN
    sti
.poll:
    pause
    UNLESS_RUNG
    rdtsc
    sub eax, [esi]
    sbb edx, [esi + 4]
    js .poll
    WOKE_OR_EARLY %1
%endmacro

%macro HALT 1
    BEGIN
    UNLESS_RUNG
    sti
    hlt
    WOKE_OR_EARLY %1
%endmacro

%macro TIMED_WAIT 2                     ; stamp, instruction
    BEGIN
    mov ebx, HINT
.again:
    cli
%ifidn %2, umwait
    mov eax, [fs:PERCPU_SELF]
    umonitor eax
%endif
    UNLESS_RUNG
    or eax, -1                          ; a deadline that never comes
    or edx, -1
    sti
    %2 ebx
    jc .again                           ; the time limit in IA32_UMWAIT_CONTROL, which is no fault
    WOKE_OR_EARLY %1
%endmacro

FOR_EACH_STAMP idle_enter_spin, POLL
FOR_EACH_STAMP idle_enter_pause, POLL, pause
FOR_EACH_STAMP idle_poll_until, POLL_UNTIL
FOR_EACH_STAMP idle_enter_hlt, HALT
FOR_EACH_STAMP idle_enter_mwait, MONITOR_AND_WAIT, monitor, mwait
FOR_EACH_STAMP idle_enter_mwait_clflush, MONITOR_AND_WAIT, monitor, mwait, clflush
FOR_EACH_STAMP idle_enter_mwaitx, MONITOR_AND_WAIT, monitorx, mwaitx
FOR_EACH_STAMP idle_enter_tpause, TIMED_WAIT, tpause
FOR_EACH_STAMP idle_enter_umwait, TIMED_WAIT, umwait
