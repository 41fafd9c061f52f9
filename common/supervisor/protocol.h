// What the supervisor and a worker say to each other. A worker is the benchmark program, and alone touches CUDA.
//
// The first job is a JSON object in the variable GT_JOB_VARIABLE, so that the command line stays the user's. Its `pipe`
// is a socket, which carries the answers and any further jobs, one object to a line:
//   {"task": "wait"}              -> {}, once the program has started
//   {"task": "plan"}              -> {"cases": [{"case", "flags", "process"}...], "version", "memory_share"}
//   {"task": "check"}             -> {"warnings"}, once the benchmark has checked its input
//   {"task": "probe", "device", "own_processes"}
//                                 -> {"probe", "reason", "count", "chosen", "machine", "warnings"}
//   {"task": "start"}             -> {}, once it has a context on the GPU
//   {"task": "measure", "cases": [index...], "behaviour": [bits...], "for_tracer", "briefly", "tracer", "folder"}
//                                 -> {"case", "behaviour", "libraries", "warnings"} as each case ends
// In "measure", `behaviour` is what earlier rounds found out about each case. `for_tracer` asks for a traced round, and
// `briefly` names the cases that run their shortened form in it. With `tracer`, the worker first loads that library,
// which writes into `folder`. With `holds_load`, `loop` is taken at the pace that the card holds under lasting load.
// With `counters`, each case runs again after its round, under the GPU's counters.
// With `may_shorten`, gt_count_for_round gives the short count to a case that has had a round.
//
// Cases are answered for in the job's order, except that with `in_groups` the GT_IN_TURNS cases of an experiment are
// measured together. The worker then sends {"now": place in the job} before each step of one of them.
//
// Any task may answer {"error"} instead. After a case that is not ok the worker exits, since a CUDA error can outlast
// its case.
//
// `gputime ab` adds `in_turns` to "measure". The case then answers {"waiting": true} once it is set up, and again after
// each {"turn": true}. The first of those lets it warm up, and each further one gives it a turn, until {"turn": false}.
// In a first round, the answer to the warm-up also has the case's `slowdown` and `held_us` under load. A turn may be
// `long`, and hands that `slowdown` back. Each turn becomes a round of the case. The worker waits for its turns on
// `core`, and allocates GPU memory of the sizes in `spacers` before the set-up.
//
// The protocol changes freely between releases, so the supervisor refuses a plan whose `version` is not its own.
#ifndef GT_PROTOCOL_H
#define GT_PROTOCOL_H

#define GT_JOB_VARIABLE "GPUTIME_JOB"

#endif
