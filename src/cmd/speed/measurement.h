/* What `speed` knows of a program or a trace. The floors, the facts and every report come from it.
 *
 *     the hook's job file, or a trace -> Measurement -> measurement_finish -> speed_report
 *                                        stages          floors and order     facts, findings,
 *                                          operators                          text, JSON, HTML
 *                                        rates, cures
 *
 * A number that is not known is 0. */
#ifndef GFXVET_CMD_SPEED_MEASUREMENT_H
#define GFXVET_CMD_SPEED_MEASUREMENT_H

#include "base/str.h"

typedef enum {
    OPERATOR_MATMUL,
    OPERATOR_ATTENTION,
    OPERATOR_CONVOLUTION,
    OPERATOR_ELEMENTWISE,
    OPERATOR_COPY,
    OPERATOR_OTHER,
    OPERATOR_KINDS,
} OperatorKind;

/* All calls of one operator at one shape, within its stage's span. The numbers are their sums. */
typedef struct {
    OperatorKind kind;
    Str name;  /* linear, or a kernel's name */
    Str dtype; /* as torch names it: bfloat16, float16, float32 */
    Str shape; /* for the reader: 4096x3072x12288 */
    Str path;  /* of attention: fused, math, gemm, or written (as the program's own products) */
    double calls, seconds, flops;
    double bytes;        /* that it cannot avoid moving */
    bool is_uncounted;   /* Its work is not known, so it enters the floor as measured. */
    bool is_unfused;     /* a part of attention that is made of products and a softmax */
    bool is_upload;      /* a copy from the host to the GPU */
    bool is_on_cpu;      /* although the stage runs on a GPU */
    bool is_library_off; /* The program has turned MIOpen off. */
    bool can_replay;
    unsigned number;      /* its place in the job, for a replay */
    double floor_seconds; /* set by measurement_finish */
} SpeedOperator;

typedef VEC(SpeedOperator) OperatorList;

typedef struct {
    Str name;            /* the module's class, or "trace" */
    Str subject;         /* what takes `seconds`, to begin a sentence: "a step", "the trace" */
    double calls;        /* how often the job called it; 1 for a trace */
    double seconds;      /* of one warm call; of a whole trace */
    double idle_seconds; /* the part of that in which the GPU waited for the host */
    OperatorList operators;
    double floor_seconds; /* set by measurement_finish */
} SpeedStage;

/* How fast the GPU does one kind of work. */
typedef struct {
    Str work;  /* matmul, attention or convolution, in FLOP/s; memory or upload, in bytes/s */
    Str dtype; /* empty for memory and upload */
    Str path;  /* the library or back end; empty for the one that torch chooses */
    double value;
    double expected; /* what a healthy card of this model reaches */
    Str problem;     /* why there is no value */
} Rate;

/* A setting under which the heavy operators were replayed. */
typedef struct {
    Str setting;
    OperatorKind kind;    /* that it acts on */
    Str stage;            /* in which it saves most */
    double gain;          /* how many times as fast that stage is predicted to be */
    double saved_seconds; /* in one call of that stage */
    double error;         /* relative, against a higher precision */
    Str problem;          /* why it cannot be used; empty if it can */
    bool wins;            /* the best for its kind, by more than timings differ */
} Cure;

typedef struct {
    Str device, gfx;    /* the GPU's name, and its target if it is AMD's */
    Str torch;          /* the version */
    bool is_cpu;        /* measured under --allow-cpu */
    bool rates_assumed; /* `rates` come from the table of cards, not from this machine. */
    double clock_mhz, top_clock_mhz; /* the shader clock under load, and its highest level */
    double spilled_bytes;            /* torch's memory beyond what the GPU has */
    double sampling_seconds;         /* what measuring added to the job */
    VEC(SpeedStage) stages;
    VEC(Rate) rates;
    VEC(Cure) cures;
    StrList notes; /* sentences on what could not be measured */
} Measurement;

const char *operator_kind_name(OperatorKind kind); /* as in the JSON */

/* The best rate for that work and type over all paths; 0 if there is none. */
double measurement_best_rate(const Measurement *measurement, const char *work, Str dtype);

/* Sets the floors, which need "matmul" rates by type and a "memory" rate; without them a stage's
 * floor stays 0. Puts the longest stage and operator, and the best cure, first. */
void measurement_finish(Measurement *measurement);

/* The one with most of the job's time. There must be a stage. */
const SpeedStage *measurement_main_stage(const Measurement *measurement);

/* The sums over a stage's operators of one kind. */
SpeedOperator stage_total(const SpeedStage *stage, OperatorKind kind);

#endif
