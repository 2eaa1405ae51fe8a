/* Joins each kernel to the operator that started it, and sums them by operator and shape. */
#include <math.h>

#include "cmd/speed/trace/events.h"
#include "cmd/speed/trace/work.h"

enum { MAX_NESTING = 256 };   /* how far up a call's parents are followed */
enum { ATTENTION_REACH = 8 }; /* kernels between a softmax and the products around it */

typedef struct {
    uint32_t id, index;
} CallId;

typedef struct {
    Trace *trace;
    Arena *arena;
    Work *of_signature, *of_kernel;
    CallId *ids;                           /* sorted, one for each call */
    Map sums;                              /* Operators, by a SumKey's bytes */
    double earlier_end[TRACE_MAX_DEVICES]; /* of the kernels that are left out */
} Join;

typedef struct {
    uint32_t signature, kernel_name, kind, unfused;
} SumKey;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* A parent comes before its children. */
static int compare_calls(const void *left, const void *right)
{
    const TraceCall *a = left;
    const TraceCall *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->duration != b->duration ? COMPARE(b->duration, a->duration) : COMPARE(a->id, b->id);
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(((const CallId *)a)->id, ((const CallId *)b)->id);
}

static int compare_launches(const void *a, const void *b)
{
    return COMPARE(((const TraceLaunch *)a)->correlation, ((const TraceLaunch *)b)->correlation);
}

static int compare_kernels(const void *a, const void *b)
{
    return COMPARE(((const TraceKernel *)a)->start, ((const TraceKernel *)b)->start);
}

/* How many of the sorted items do not come after `key`. */
static size_t count_up_to(const void *key, const void *items, size_t count, size_t size,
                          int (*compare)(const void *, const void *))
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (compare((const char *)items + middle * size, key) <= 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static TraceCall *call_at(const Join *join, size_t place)
{
    return place != 0 ? &join->trace->calls.items[place - 1] : NULL;
}

/* The call at `place`, or its nearest parent, that was running then; as index + 1. */
static uint32_t running_call(const Join *join, size_t place, uint32_t thread, double time)
{
    for (unsigned i = 0; place != 0 && i < MAX_NESTING; i++) {
        const TraceCall *call = call_at(join, place);
        if (call->thread == thread && time < call->start + call->duration)
            return (uint32_t)place;
        place = call->parent;
    }
    return 0;
}

static void prepare(Join *join)
{
    Trace *trace = join->trace;
    array_sort(trace->calls.items, trace->calls.len, sizeof(TraceCall), compare_calls);
    array_sort(trace->launches.items, trace->launches.len, sizeof(TraceLaunch), compare_launches);
    array_sort(trace->kernels.items, trace->kernels.len, sizeof(TraceKernel), compare_kernels);
    join->ids = ARENA_ARRAY(join->arena, CallId, trace->calls.len);
    for (uint32_t i = 0; i < trace->calls.len; i++) {
        TraceCall *call = &trace->calls.items[i];
        call->parent = running_call(join, i, call->thread, call->start + call->duration / 2);
        join->ids[i] = (CallId){call->id, i};
    }
    array_sort(join->ids, trace->calls.len, sizeof(CallId), compare_ids);
    join->of_signature = ARENA_ARRAY(join->arena, Work, trace->signatures.entries.len);
    for (size_t i = 0; i < trace->signatures.entries.len; i++)
        join->of_signature[i] = signature_work(join->arena, trace->signatures.entries.items[i].key);
    join->of_kernel = ARENA_ARRAY(join->arena, Work, trace->kernel_names.entries.len);
    for (size_t i = 0; i < trace->kernel_names.entries.len; i++)
        join->of_kernel[i] = kernel_work(join->arena, trace->kernel_names.entries.items[i].key);
}

/* The launch's time comes first, since some releases of torch write the correlation as the id. */
static TraceCall *starter_of(const Join *join, const TraceKernel *kernel)
{
    const Trace *trace = join->trace;
    size_t place =
        count_up_to(&(TraceLaunch){.correlation = kernel->correlation}, trace->launches.items,
                    trace->launches.len, sizeof(TraceLaunch), compare_launches);
    const TraceLaunch *launch = place != 0 ? &trace->launches.items[place - 1] : NULL;
    if (launch && launch->correlation == kernel->correlation && kernel->correlation != 0) {
        TraceCall then = {.start = launch->start, .thread = launch->thread};
        place =
            count_up_to(&then, trace->calls.items, trace->calls.len, sizeof(then), compare_calls);
        place = running_call(join, place, launch->thread, launch->start);
        if (place != 0 || kernel->call_id == kernel->correlation)
            return call_at(join, place);
    }
    place = count_up_to(&(CallId){kernel->call_id}, join->ids, trace->calls.len, sizeof(CallId),
                        compare_ids);
    if (place == 0 || kernel->call_id == 0 || join->ids[place - 1].id != kernel->call_id)
        return NULL;
    return &trace->calls.items[join->ids[place - 1].index];
}

/* The outermost product, attention or convolution around a call, or else the call itself. */
static TraceCall *owner_of(const Join *join, TraceCall *call, uint8_t *unfused)
{
    TraceCall *owner = call;
    for (unsigned i = 0; call && i < MAX_NESTING; i++, call = call_at(join, call->parent)) {
        const Work *work = &join->of_signature[call->signature];
        if (work->is_math_attention)
            *unfused = UNFUSED_MATH;
        if (work->owns_children)
            owner = call;
    }
    return owner;
}

/* A kernel's own name decides where its operator is unknown, or is a graph of many. */
static const Work *work_of(const Join *join, const TraceKernel *kernel, const TraceCall *owner)
{
    const Work *named = &join->of_kernel[kernel->name];
    const Work *called = owner ? &join->of_signature[owner->signature] : NULL;
    if (!called || named->one_call.is_upload)
        return named;
    bool is_heavy = named->one_call.kind <= OPERATOR_CONVOLUTION;
    bool tells_nothing = called->one_call.kind == OPERATOR_OTHER && called->one_call.is_uncounted;
    return called->owns_children || !(is_heavy || tells_nothing) ? called : named;
}

/* A profiler that starts while the GPU is behind also records the end of the step before. Those
 * kernels have no shapes, so their time would stand beside no work. Correlations count up. */
static void drop_earlier_kernels(Join *join, Measurement *measurement)
{
    Trace *trace = join->trace;
    size_t kept = 0;
    for (size_t i = 0; i < trace->kernels.len; i++) {
        const TraceKernel *kernel = &trace->kernels.items[i];
        if (trace->launches.len == 0 || kernel->correlation == 0 ||
            kernel->correlation >= trace->launches.items[0].correlation || starter_of(join, kernel))
            trace->kernels.items[kept++] = *kernel;
        else
            join->earlier_end[kernel->device] =
                fmax(join->earlier_end[kernel->device], kernel->start + kernel->duration);
    }
    if (kept == 0 || kept == trace->kernels.len)
        return;
    VEC_PUSH(join->arena, &measurement->notes,
             str_format(join->arena,
                        "Kernels launched before the recording began are left out: %zu.",
                        trace->kernels.len - kept));
    trace->kernels.len = kept;
}

/* From here on a kernel's `call_id` is its owner's index + 1. */
static void find_owners(Join *join)
{
    for (size_t i = 0; i < join->trace->kernels.len; i++) {
        TraceKernel *kernel = &join->trace->kernels.items[i];
        TraceCall *owner = owner_of(join, starter_of(join, kernel), &kernel->unfused);
        kernel->call_id = owner ? (uint32_t)(owner - join->trace->calls.items) + 1 : 0;
    }
}

/* The batched product next before or after a softmax in its stream; `at` if there is none. */
static size_t product_beside(const Join *join, size_t at, int step)
{
    const TraceKernel *kernels = join->trace->kernels.items;
    size_t i = at;
    for (unsigned n = 0; n < ATTENTION_REACH && (i += (size_t)step) < join->trace->kernels.len;
         n++) {
        const Work *work = work_of(join, &kernels[i], call_at(join, kernels[i].call_id));
        if (kernels[i].stream == kernels[at].stream && work->one_call.kind <= OPERATOR_CONVOLUTION)
            return work->is_batched ? i : at;
    }
    return at;
}

static void mark_unfused_attention(Join *join)
{
    TraceKernel *kernels = join->trace->kernels.items;
    for (size_t at = 0; at < join->trace->kernels.len; at++) {
        if (!join->of_kernel[kernels[at].name].is_softmax &&
            !work_of(join, &kernels[at], call_at(join, kernels[at].call_id))->is_softmax)
            continue;
        size_t first = product_beside(join, at, -1);
        size_t last = product_beside(join, at, 1);
        const TraceCall *owner = call_at(join, kernels[at].call_id);
        bool is_written = owner && join->of_signature[owner->signature].is_softmax;
        for (size_t i = first; first != at && last != at && i <= last; i++)
            if (kernels[i].stream == kernels[at].stream && kernels[i].unfused == UNFUSED_NOT)
                kernels[i].unfused = is_written ? UNFUSED_WRITTEN : UNFUSED_EITHER;
    }
}

/* Fused attention would not move the scores at all, so unfused parts have no bytes of their own. */
static SpeedOperator *add_time(Join *join, SumKey key, const Work *work, double microseconds,
                               bool is_new_call)
{
    MapEntry *entry = map_entry(join->arena, &join->sums, (Str){(const char *)&key, sizeof(key)});
    SpeedOperator *sum = entry->value;
    if (!sum) {
        sum = entry->value = ARENA_NEW(join->arena, SpeedOperator);
        *sum = work->one_call;
        sum->flops = sum->bytes = 0;
        sum->is_unfused = key.unfused != UNFUSED_NOT;
        if (key.unfused == UNFUSED_MATH || key.unfused == UNFUSED_WRITTEN)
            sum->path = key.unfused == UNFUSED_MATH ? S("math") : S("written");
        sum->kind = (OperatorKind)key.kind;
        if (sum->is_unfused && sum->kind != OPERATOR_MATMUL) {
            sum->kind = OPERATOR_ATTENTION;
            sum->is_uncounted = false;
        }
    }
    sum->seconds += microseconds / 1e6;
    if (is_new_call) {
        sum->calls++;
        sum->flops += work->one_call.flops;
        sum->bytes += sum->is_unfused ? 0 : work->one_call.bytes;
    }
    return sum;
}

static void add_kernel(Join *join, const TraceKernel *kernel)
{
    TraceCall *owner = call_at(join, kernel->call_id);
    const Work *work = work_of(join, kernel, owner);
    const Work *named = &join->of_kernel[kernel->name];
    SumKey key = {.kind = work->one_call.kind, .unfused = kernel->unfused};
    if (!owner || work == named) {
        key.kernel_name = kernel->name + 1;
        add_time(join, key, work, kernel->duration, true)->bytes += kernel->bytes;
        return;
    }
    key.signature = owner->signature + 1;
    if (work->one_call.kind == OPERATOR_OTHER)
        key.kind = named->one_call.kind;
    add_time(join, key, work, kernel->duration, !owner->is_counted);
    owner->is_counted = true;
}

static void sum_kernels(Join *join, SpeedStage *stage)
{
    const Trace *trace = join->trace;
    double start = trace->kernels.items[0].start;
    double end = start;
    double left_out = 0; /* in which only earlier kernels ran */
    find_owners(join);
    mark_unfused_attention(join);
    for (size_t i = 0; i < trace->kernels.len; i++) {
        const TraceKernel *kernel = &trace->kernels.items[i];
        add_kernel(join, kernel);
        double earlier_end = join->earlier_end[kernel->device];
        left_out += fmax(fmin(kernel->start, earlier_end) - end, 0);
        stage->idle_seconds += fmax(kernel->start - fmax(end, earlier_end), 0) / 1e6;
        end = fmax(end, kernel->start + kernel->duration);
    }
    stage->seconds = (end - start - left_out) / 1e6;
}

/* On a CPU the work is done in the calls themselves: each has the time that its children leave. */
static void sum_calls(Join *join, SpeedStage *stage)
{
    Trace *trace = join->trace;
    double *own = ARENA_ARRAY(join->arena, double, trace->calls.len + 1);
    double start = INFINITY;
    double end = 0;
    for (size_t i = 0; i < trace->calls.len; i++) {
        const TraceCall *call = &trace->calls.items[i];
        own[i + 1] += call->duration;
        own[call->parent] -= call->duration;
        start = fmin(start, call->start);
        end = fmax(end, call->start + call->duration);
    }
    for (size_t i = 0; i < trace->calls.len; i++) {
        uint8_t unfused = UNFUSED_NOT;
        TraceCall *owner = owner_of(join, &trace->calls.items[i], &unfused);
        const Work *work = &join->of_signature[owner->signature];
        SumKey key = {
            .signature = owner->signature + 1, .kind = work->one_call.kind, .unfused = unfused};
        add_time(join, key, work, fmax(own[i + 1], 0), !owner->is_counted);
        owner->is_counted = true;
    }
    stage->seconds = (end - start) / 1e6;
}

/* GPUs work side by side, so their times cannot be added. */
static unsigned keep_busiest_device(Trace *trace, Measurement *measurement)
{
    double busy[TRACE_MAX_DEVICES] = {0};
    unsigned busiest = 0;
    size_t kept = 0;
    for (size_t i = 0; i < trace->kernels.len; i++) {
        unsigned device = trace->kernels.items[i].device;
        busy[device] += trace->kernels.items[i].duration;
        busiest = busy[device] >= busy[busiest] ? device : busiest;
    }
    for (size_t i = 0; i < trace->kernels.len; i++)
        if (trace->kernels.items[i].device == busiest)
            trace->kernels.items[kept++] = trace->kernels.items[i];
    if (kept != trace->kernels.len)
        VEC_PUSH(trace->arena, &measurement->notes,
                 str_format(trace->arena,
                            "The trace has several GPUs; this is device %u, the busiest.",
                            busiest));
    trace->kernels.len = kept;
    return busiest;
}

/* ROCm's profiler numbers a GPU by its node in the kernel's topology, where the processors come
 * first. Machines with unlike GPUs seldom have two processors. */
static void put_device_first(Trace *trace, unsigned device, Measurement *measurement)
{
    bool is_amd = false;
    bool are_alike = true;
    for (size_t i = 0; i < trace->device_count; i++) {
        is_amd |= trace_device_is_amd(&trace->devices[i]);
        are_alike &= str_eq(trace->devices[i].name, trace->devices[0].name);
    }
    if (is_amd && device > 0)
        device--;
    if (is_amd && !are_alike)
        VEC_PUSH(trace->arena, &measurement->notes,
                 S("The trace lists unlike GPUs and does not name the one that it ran on. If the "
                   "one above is wrong, record with only the right one in HIP_VISIBLE_DEVICES."));
    trace->devices[0] = trace->devices[device < trace->device_count ? device : 0];
}

bool trace_measure(Trace *trace, Measurement *measurement, Error *error)
{
    Join join = {.trace = trace, .arena = trace->arena};
    SpeedStage stage = {.name = S("trace"), .subject = S("the trace"), .calls = 1};
    measurement->is_cpu = trace->kernels.len == 0;
    if (measurement->is_cpu &&
        (trace->calls.len == 0 || trace->launches.len != 0 || trace->device_count != 0))
        return error_set(
            error,
            "it holds no GPU kernels. The profiler needs ProfilerActivity.CUDA, also on "
            "ROCm, and records none on Windows; 'gfxvet speed -- COMMAND' needs no profiler");
    prepare(&join);
    drop_earlier_kernels(&join, measurement);
    put_device_first(trace, keep_busiest_device(trace, measurement), measurement);
    (measurement->is_cpu ? sum_calls : sum_kernels)(&join, &stage);
    for (size_t i = 0; i < join.sums.entries.len; i++)
        VEC_PUSH(trace->arena, &stage.operators,
                 *(SpeedOperator *)join.sums.entries.items[i].value);
    VEC_PUSH(trace->arena, &measurement->stages, stage);
    return true;
}
