/* The steps of one job, which its first host keeps: those that wait, and what those that run have taken. */
#pragma once

#include "channel.h"
#include "hosts.h"

void open_ledger(struct hosts job_hosts, int notes_fd, int first_number);
void reserve_step(struct channel *srun, const struct buffer *fields);
void end_step(struct channel *srun, const struct buffer *outcome);
