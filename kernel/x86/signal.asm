; The waker's timed window: a timestamp, one write, and the wait for the sleeper's reply.
bits 32

%include "kernel/x86/stamp.inc"

; `struct signal` of idle/wake.h.
struc signal
.value:        resd 2
.deadline_tsc: resd 2
.sent_tsc:     resd 2
.done_tsc:     resd 2
.replied_tsc:  resd 2
.target:       resd 1
.delay_rounds: resd 1
.expected:     resd 1
.reply:        resd 1
endstruc

POLLS_PER_DEADLINE_CHECK equ 1024

%macro SAVE 3
    mov [ebp + %1], %2
    mov [ebp + %1 + 4], %3
%endmacro

%macro SEND 2-3                         ; stamp, `memory` or `msr`, and `delayed`
    pushad
    mov ebp, [esp + 36]
    mov esi, [ebp + signal.target]
    mov edi, [ebp + signal.value]

    STAMP %1
%ifnidn %1, cpuid
    lfence                              ; or a store could claim the line, and wake MWAIT, too soon
%endif
%ifidn %3, delayed
    mov ecx, [ebp + signal.delay_rounds]
    DELAY_LOOP
%endif
%ifidn %2, memory
    mov [esi], edi
    mov esi, eax
    mov edi, edx
%else
    mov ecx, esi
    mov esi, eax
    mov eax, edi
    mov edi, edx
    mov edx, [ebp + signal.value + 4]
    wrmsr
%endif
    STAMP %1
    pause

    SAVE signal.sent_tsc, esi, edi
    SAVE signal.done_tsc, eax, edx
    mov esi, [ebp + signal.reply]
    mov edi, [ebp + signal.expected]
    test esi, esi
    jz .return
.poll_some:
    mov ecx, POLLS_PER_DEADLINE_CHECK
.poll:
    cmp [esi], edi
    je .replied
    pause
    dec ecx
    jnz .poll
    rdtsc
    sub eax, [ebp + signal.deadline_tsc]
    sbb edx, [ebp + signal.deadline_tsc + 4]
    js .poll_some
    cmp [esi], edi                      ; this CPU may have been the one that was held up
    je .replied
.return:
    popad
    xor eax, eax
    ret
.replied:
    STAMP %1
    SAVE signal.replied_tsc, eax, edx
    popad
    mov eax, 1
    ret
%endmacro

FOR_EACH_STAMP signal_by_memory, SEND, memory
FOR_EACH_STAMP signal_by_msr, SEND, msr
FOR_EACH_STAMP signal_by_memory_delayed, SEND, memory, delayed
FOR_EACH_STAMP signal_by_msr_delayed, SEND, msr, delayed
