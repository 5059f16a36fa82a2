; The ordered timestamps of kernel/time/stamp.h.
bits 32

%include "kernel/x86/stamp.inc"

%macro READ 1
    push ebx
    STAMP %1
    pop ebx
    ret
%endmacro

%macro TIME_DELAY 1
    push ebx
    push esi
    STAMP %1
    mov esi, eax
    HOLD_BACK %1
    mov ecx, [esp + 12]
    DELAY_LOOP
    STAMP %1
    sub eax, esi
    pop esi
    pop ebx
    ret
%endmacro

FOR_EACH_STAMP stamp_readers, READ
FOR_EACH_STAMP stamp_delay_timers, TIME_DELAY
