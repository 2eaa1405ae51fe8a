#include "cmd/speed/losses.h"

#include "base/units.h"
#include "cmd/speed/figures.h"
#include "judge/judge.h"

static const double least_job_share = 0.04;     /* that a stage takes, to be judged */
static const double least_type_gain = 1.5;      /* of one type's products over another's */
static const double slow_convolution = 5;       /* times its floor */
static const double slow_product = 2;           /* times its arithmetic at the measured rate */
static const double large_product_flops = 17e9; /* the smallest that the rate is measured with */
static const double least_call_seconds = 0.001; /* Shorter calls are slow by their launch alone. */

typedef struct {
    Arena *arena;
    const Measurement *measurement;
    const SpeedStage *stage;
    LossList losses;
} Search;

static const Cure *winner(const Search *search, OperatorKind kind, Str prefix)
{
    for (size_t i = 0; i < search->measurement->cures.len; i++) {
        const Cure *cure = &search->measurement->cures.items[i];
        if (cure->wins && cure->kind == kind && str_starts(cure->setting, prefix) &&
            str_eq(cure->stage, search->stage->name))
            return cure;
    }
    return NULL;
}

static void add(Search *search, Loss loss)
{
    loss.stage = search->stage;
    if (loss.stage) {
        loss.seconds = MAX_OF(loss.seconds, loss.cure ? loss.cure->saved_seconds : 0);
        loss.seconds = MIN_OF(loss.seconds, loss.stage->seconds);
        loss.share = loss.seconds / loss.stage->seconds;
    }
    if (loss.share > 0)
        VEC_PUSH(search->arena, &search->losses, loss);
}

/* What the products of one type would save in the fastest other. Where reading the operands takes
 * longer than the arithmetic, only the floor's part is sure to shrink. */
static double type_loss(const Search *search, Str dtype, double other_rate)
{
    double rate = measurement_best_rate(search->measurement, "matmul", dtype);
    double bandwidth = measurement_best_rate(search->measurement, "memory", (Str){0});
    double seconds = 0;
    if (rate == 0 || other_rate < rate * least_type_gain)
        return 0;
    for (size_t i = 0; i < search->stage->operators.len; i++) {
        const SpeedOperator *op = &search->stage->operators.items[i];
        if (!str_eq(op->dtype, dtype) || op->flops == 0 || op->is_unfused || op->is_on_cpu)
            continue;
        if (op->flops * bandwidth >= op->bytes * rate)
            seconds += op->seconds * (1 - rate / other_rate);
        else if (str_is(dtype, "float32"))
            seconds += op->floor_seconds / 2;
    }
    return seconds;
}

static void find_type_losses(Search *search)
{
    const Measurement *measurement = search->measurement;
    double wide = measurement_best_rate(measurement, "matmul", S("float32"));
    double half = measurement_best_rate(measurement, "matmul", S("float16"));
    double brain = measurement_best_rate(measurement, "matmul", S("bfloat16"));
    if (!measurement->is_cpu) /* There, float32 is the usual type. */
        add(search, (Loss){"matmul-float32", "float32 arithmetic",
                           .seconds = type_loss(search, S("float32"), MAX_OF(half, brain))});
    add(search, (Loss){"bf16-emulated", "emulated bfloat16",
                       .seconds = type_loss(search, S("bfloat16"), wide),
                       .cure = winner(search, OPERATOR_MATMUL, S("bf16"))});
    add(search, (Loss){"blas-library-slow", "the slower BLAS library",
                       .cure = winner(search, OPERATOR_MATMUL, S("hipblaslt"))});
}

static bool is_slow_convolution(const Measurement *measurement, const SpeedOperator *op)
{
    return op->kind == OPERATOR_CONVOLUTION && !measurement->is_cpu && op->floor_seconds > 0 &&
           op->seconds > op->floor_seconds * slow_convolution &&
           op->seconds > op->calls * least_call_seconds;
}

/* The rate is measured in a fraction of a second, before heat or a power limit can lower it. */
static void find_slow_products(Search *search)
{
    const Measurement *measurement = search->measurement;
    if (measurement->is_cpu || measurement->rates_assumed || measurement->spilled_bytes > 0 ||
        winner(search, OPERATOR_MATMUL, S("")))
        return;
    double bandwidth = measurement_best_rate(measurement, "memory", (Str){0});
    Loss loss = {"matmul-slow", "a low rate of products"};
    for (size_t i = search->stage->operators.len; i-- > 0;) { /* The longest gives the detail. */
        const SpeedOperator *op = &search->stage->operators.items[i];
        Rate rate = {.value = measurement_best_rate(measurement, "matmul", op->dtype)};
        if (op->kind != OPERATOR_MATMUL || op->is_on_cpu || op->is_unfused || rate.value == 0 ||
            op->flops < op->calls * large_product_flops ||
            op->flops * bandwidth < op->bytes * rate.value ||
            op->seconds <= slow_product * op->flops / rate.value)
            continue;
        loss.seconds += op->seconds - op->flops / rate.value;
        loss.detail = str_format(search->arena, "%s in the program and %s in a short test",
                                 rate_text(search->arena, &rate, op->flops / op->seconds).ptr,
                                 rate_text(search->arena, &rate, rate.value).ptr);
    }
    add(search, loss);
}

static void find_stage_losses(Search *search)
{
    const Measurement *measurement = search->measurement;
    const SpeedStage *stage = search->stage;
    Loss attention = {"attention-unfused", "unfused attention",
                      .cure = winner(search, OPERATOR_ATTENTION, S(""))};
    Loss convolution = {"convolution-slow", "slow convolution",
                        .cure = winner(search, OPERATOR_CONVOLUTION, S(""))};
    Loss streamed = {"weights-streamed", "copying to the GPU"};
    Loss cpu = {"operator-on-cpu", "work on the CPU",
                .path = measurement->is_cpu ? S("all") : (Str){0}};
    double uploaded_bytes = 0;
    for (size_t i = stage->operators.len; i-- > 0;) { /* so that the longest gives the detail */
        const SpeedOperator *op = &stage->operators.items[i];
        if (op->is_on_cpu) {
            cpu.seconds += op->seconds;
            cpu.detail = op->name;
        } else if (op->is_upload) {
            streamed.seconds += op->seconds;
            uploaded_bytes += op->bytes;
        } else if (op->is_unfused) {
            attention.seconds += op->seconds - op->floor_seconds;
            attention.path = op->path;
        } else if (is_slow_convolution(measurement, op)) {
            convolution.seconds += op->seconds - op->floor_seconds;
            convolution.path = op->is_library_off ? S("library-off") : (Str){0};
        }
    }
    streamed.detail = units_bytes(search->arena, (uint64_t)MIN_OF(uploaded_bytes, 1e18));
    add(search, attention);
    add(search, convolution);
    add(search, cpu);
    /* A few small inputs are copied in any healthy call. A trace may not give their size. */
    if (uploaded_bytes >= 32.0 * MIB || (uploaded_bytes == 0 && measurement->rates_assumed))
        add(search, streamed);
    if (measurement->spilled_bytes > 0 && stage->floor_seconds > 0)
        add(search, (Loss){"weights-streamed", "spilled memory", .detail = S("spilled"),
                           .seconds = stage->seconds - stage->floor_seconds});
    add(search, (Loss){"host-bound", "waiting for the host", .seconds = stage->idle_seconds});
    find_type_losses(search);
    find_slow_products(search);
}

static const Rate *fastest(const Measurement *measurement, const Rate *like)
{
    for (size_t i = 0; i < measurement->rates.len; i++) {
        const Rate *rate = &measurement->rates.items[i];
        if (str_eq(rate->work, like->work) && str_eq(rate->dtype, like->dtype) &&
            rate->value > like->value)
            like = rate;
    }
    return like;
}

static bool runs_as_math(const Measurement *measurement, const Rate *chosen)
{
    for (size_t i = 0; i < measurement->rates.len; i++)
        if (str_is(measurement->rates.items[i].path, "math"))
            return chosen->value < measurement->rates.items[i].value * least_type_gain;
    return false;
}

/* Of the path that torch chooses, against the card's figure and against the other paths. */
static void find_rate_losses(Search *search, const Rate *rate)
{
    Arena *arena = search->arena;
    const Rate *best = fastest(search->measurement, rate);
    if (rate->value == 0 || rate->path.len != 0)
        return;
    Str name = rate_name(arena, rate);
    Str value = rate_text(arena, rate, rate->value);
    Loss loss = {.share = 1 - rate->value / best->value};
    loss.detail = str_format(arena, "%.*s: %.*s as torch chooses, %.*s through %.*s", STR_ARG(name),
                             STR_ARG(value), STR_ARG(rate_text(arena, rate, best->value)),
                             STR_ARG(best->path));
    loss.path = best->path;
    loss.cause = str_is(rate->work, "matmul")      ? "blas-library-slow"
                 : str_is(rate->work, "attention") ? "attention-unfused"
                                                   : "convolution-slow";
    if (!search->measurement->is_cpu &&
        (!str_is(rate->work, "attention") || runs_as_math(search->measurement, rate)))
        add(search, loss);
    if (rate->expected > 0 && !str_is(rate->work, "attention"))
        add(search,
            (Loss){"gpu-rate-low", .share = 1 - best->value / rate->expected,
                   .detail = str_format(arena, "%.*s: %.*s, where this card should reach %.*s",
                                        STR_ARG(name), STR_ARG(rate_text(arena, rate, best->value)),
                                        STR_ARG(rate_text(arena, rate, rate->expected)))});
}

static double job_cost(const Loss *loss)
{
    return loss->stage ? loss->seconds * loss->stage->calls : loss->share;
}

/* A loss of the whole GPU slows everything else, so it comes first. */
static int costliest_first(const void *a, const void *b)
{
    const Loss *first = a;
    const Loss *second = b;
    if (!first->stage != !second->stage)
        return first->stage ? 1 : -1;
    return (job_cost(first) < job_cost(second)) - (job_cost(first) > job_cost(second));
}

LossList losses_find(Arena *arena, const Measurement *measurement)
{
    Search search = {arena, measurement};
    if (measurement->top_clock_mhz > 0)
        add(&search, (Loss){"gpu-clock-low",
                            .share = 1 - measurement->clock_mhz / measurement->top_clock_mhz,
                            .detail = str_format(arena, "%.0f of %.0f MHz", measurement->clock_mhz,
                                                 measurement->top_clock_mhz)});
    for (size_t i = 0; measurement->stages.len == 0 && i < measurement->rates.len; i++)
        find_rate_losses(&search, &measurement->rates.items[i]);
    double job_seconds = 0;
    for (size_t i = 0; i < measurement->stages.len; i++)
        job_seconds += measurement->stages.items[i].seconds * measurement->stages.items[i].calls;
    for (size_t i = 0; i < measurement->stages.len; i++) {
        search.stage = &measurement->stages.items[i];
        if (search.stage->seconds * search.stage->calls >= job_seconds * least_job_share)
            find_stage_losses(&search);
    }
    array_sort(search.losses.items, search.losses.len, sizeof(Loss), costliest_first);
    return search.losses;
}

static void set_facts(Facts *facts, const Loss *loss)
{
    Arena *arena = facts->arena;
    Str source = S("gfxvet speed");
    Str cost = {0};
    if (loss->stage)
        cost = str_format(
            arena, "%.*s of the %.*s that %.*s takes", STR_ARG(seconds_text(arena, loss->seconds)),
            STR_ARG(seconds_text(arena, loss->stage->seconds)), STR_ARG(loss->stage->subject));
    if (loss->stage && !str_ends(loss->stage->subject, loss->stage->name))
        cost = str_format(arena, "%.*s in %.*s", STR_ARG(cost), STR_ARG(loss->stage->name));
    unsigned item = facts_items(facts, S("loss"));
    facts_set(facts, "loss.kind", item, str_from(loss->cause), source);
    facts_set_int(facts, "loss.percent", item, (int64_t)(loss->share * 100), source);
    facts_set_or_absent(facts, "loss.cost", item, cost, source);
    facts_set_or_absent(facts, "loss.detail", item, loss->detail, source);
    facts_set_or_absent(facts, "loss.path", item, loss->path, source);
    facts_set_or_absent(facts, "loss.cure", item, loss->cure ? loss->cure->setting : S(""), source);
    facts_set_or_absent(facts, "loss.gain", item,
                        loss->cure ? str_format(arena, "%.2f", loss->cure->gain) : S(""), source);
}

FindingList losses_judge(Arena *arena, LossList losses, const Facts *machine)
{
    Facts *facts = facts_new(arena);
    for (size_t i = 0; i < machine->all.entries.len; i++)
        facts_put(facts, *(const Fact *)machine->all.entries.items[i].value);
    for (size_t i = 0; i < losses.len; i++)
        set_facts(facts, &losses.items[i]);
    FindingList all = judge_machine(arena, facts).findings;
    FindingList findings = {0};
    for (size_t i = 0; i < losses.len; i++) {
        if (findings_find(findings, losses.items[i].cause))
            continue;
        for (size_t j = 0; j < all.len; j++)
            if (str_is(all.items[j].cause, losses.items[i].cause))
                VEC_PUSH(arena, &findings, all.items[j]);
    }
    return findings;
}
