; What Bochs needs in place of the routines that hardware runs. No processor comes here.
bits 32

%include "idle/loops.inc"

; Its MONITOR sees stores only to a page that is not in its TLB. Every model with MONITOR has LFENCE.
%macro WITH_INVLPG 3
section .rodata align=4
global %1
%1: times 3 dd %1_lfence
section .text
%1_lfence:
    MONITOR_AND_WAIT lfence, %2, %3, invlpg
%endmacro

WITH_INVLPG idle_enter_mwait_in_bochs, monitor, mwait
WITH_INVLPG idle_enter_mwaitx_in_bochs, monitorx, mwaitx
