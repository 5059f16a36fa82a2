/* The answer to the run's question: one table of idle methods, and what to do. */
#pragma once

#include "bench/advice/findings.h"

/* Prints the advice in full, writes its records, and adds the table and its gist to the summary. */
void answer_print(const struct context *context, const struct findings *findings);

/* The fields `evidence` and `evidence_fields` of the open record. */
void citations_record(const struct citations *citations);
